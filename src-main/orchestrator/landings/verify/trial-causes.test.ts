import { expect, test } from 'vitest';
import type { Trial } from './fresh-copy';
import { lacksDependencies, obstacleIn } from './trial-causes';

const commands = { setup: null, command: 'make test' };
const failed = (fields: Partial<Trial>): Trial => ({
  outcome: 'failed',
  output: '',
  exitCode: 1,
  stale: [],
  missing: [],
  sandboxCauses: [],
  ...fields,
});

test.each<[string, Partial<Trial>, string]>([
  ['timed_out', { exitCode: null }, 'timed out'],
  ['set_up_failed', { outcome: 'set_up_failed', exitCode: null }, 'timed out'],
  [
    'stale',
    { outcome: 'stale', exitCode: 0, stale: ['lib/dist'] },
    'lib/dist), which it does not build again. Add the build',
  ],
  ['sandbox', { sandboxCauses: ['Allow ~/.npmrc.'] }, 'Allow ~/.npmrc.'],
  ['not_found', { exitCode: 2, output: "make: *** No rule to make target 'tesst'.  Stop." }, 'not found'],
  [
    'not_found',
    { output: "'vitst' is not recognized as an internal or external command,\noperable program or batch file." },
    'not found',
  ],
  ['not_found', { output: '/usr/bin/python3: No module named pytest' }, 'not found'],
  [
    'not_found',
    { exitCode: 2, output: 'make: pytst: No such file\nmake: *** [Makefile:2: test] Error 127' },
    'not found',
  ],
  ['not_found', { output: 'sh: 1: vitst: not found\n ELIFECYCLE  Test failed.\n[exit code 1]' }, 'not found'],
])('the cause is %s for %j', (cause, fields, words) => {
  expect(obstacleIn(failed(fields), commands)).toEqual({ cause, reason: expect.stringContaining(words) });
});

test.each([
  'FAILED tests/test_a.py::test_user - KeyError: user not found',
  '--- FAIL: TestRoot\n    Error: unknown command "x" for "root"',
  "make: *** No rule to make target 'a.h', needed by 'a.o'.  Stop.",
  'sh: 1: optional-tool: not found\n1 of 9 tests failed\n[exit code 1]',
  'sh: 1: optional-tool: not found\n[exit code 1]',
  '/usr/bin/python3: No module named black\n1 failed\nmake: *** [Makefile:2: test] Error 1',
])('tests that ran and failed are no obstacle: %s', (output) => {
  expect(obstacleIn(failed({ output }), commands)).toBeNull();
});

test('a changed manifest excuses a failure only if a dependency is missing and nothing installs it', () => {
  const missing = failed({ output: "ModuleNotFoundError: No module named 'left'" });
  const paths = ['pyproject.toml', 'a.py'];
  expect(lacksDependencies(missing, commands, paths)).toEqual(['pyproject.toml']);
  expect(lacksDependencies(failed({ output: 'AssertionError' }), commands, paths)).toEqual([]);
  for (const output of ['Error: user not found', "Cannot find module './typo'"])
    expect(lacksDependencies(failed({ output }), commands, paths)).toEqual([]);
  expect(lacksDependencies(missing, commands, ['a.py'])).toEqual([]);
  expect(lacksDependencies(missing, { setup: null, command: 'uv run pytest' }, paths)).toEqual([]);
  expect(lacksDependencies(missing, { ...commands, setup: 'pip install -e .' }, paths)).toEqual([]);
});
