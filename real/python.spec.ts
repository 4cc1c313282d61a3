import { shell, write } from '../e2e/helpers/play.ts';
import { python } from './projects/python.ts';
import { testIn } from './shop.ts';
import { expectNewDependency, expectTeamwork } from './teamwork.ts';

const test = testIn(python);

for (const network of [true, false]) {
  test(`good work lands and a fault is held, with the network ${network ? 'on' : 'off'}`, ({ user }) =>
    expectTeamwork(user, network));
}

test("a subagent's pip install stays its own, and lands once verify can install it too", ({ user }) =>
  expectNewDependency(user, {
    steps: [
      shell('.venv/bin/pip install roman==4.2'),
      write('pyproject.toml', user.read('pyproject.toml').replace('["json5', '["roman==4.2", "json5')),
      write('src/shop/apple.py', 'import roman\n\n\ndef price():\n    return roman.fromRoman("XLII")\n'),
    ],
    files: ['pyproject.toml', 'src/shop/apple.py'],
    setupCommand: '.venv/bin/pip install -e ".[tests]"',
  }));
