import { dirname } from 'node:path';
import { forEachFruit, type Recipe } from './recipe.ts';
import { ask, firstOnPath, fromDebian } from './toolchains.ts';

/** A project that is installed as editable in a venv. Importing it needs an ignored file from the install. */
export const python: Recipe = {
  name: 'Python',
  async toolchain() {
    await fromDebian('python3-venv');
    return firstOnPath(dirname(ask('python3', '-c', 'import sys; print(sys.executable)')));
  },
  files: {
    '.gitignore': '.venv/\n__pycache__/\n.pytest_cache/\n/src/shop/_version.py\n',
    'pyproject.toml': `[build-system]
requires = ["hatchling==1.27.0", "hatch-vcs==0.4.0"]
build-backend = "hatchling.build"

[project]
name = "shop"
dynamic = ["version"]
dependencies = ["json5==0.10.0"]
optional-dependencies.tests = ["pytest==8.3.4"]

[tool.hatch]
version.source = "vcs"
build.hooks.vcs.version-file = "src/shop/_version.py"
`,
    'src/shop/__init__.py': 'from ._version import __version__\n',
    ...forEachFruit((fruit) => [
      `tests/test_${fruit}.py`,
      `from shop.${fruit} import price


def test_${fruit}():
    print("price of ${fruit} is", price())
    assert price() > 0
`,
    ]),
  },
  source: (fruit, price) => ({
    path: `src/shop/${fruit}.py`,
    content: `import json5\n\n\ndef price():\n    return json5.loads("{cents: ${price}}")["cents"]\n`,
  }),
  install: 'python3 -m venv .venv && .venv/bin/pip install -e ".[tests]"',
  test: '.venv/bin/pytest -s',
  fetches: /Collecting|Downloading/,
};
