import type { Proposal } from '../../../../src-shared/conversations';
import { VENV_FOLDERS } from '../../../worktrees/snapshots/listing';
import type { FolderView } from './folder-view';

const REQUIREMENTS = [
  'requirements.txt',
  'requirements-dev.txt',
  'requirements_dev.txt',
  'requirements-test.txt',
  'dev-requirements.txt',
  'test-requirements.txt',
];
const TEST_EXTRAS = ['test', 'tests', 'testing', 'dev'];

export async function proposeForPython(folder: FolderView): Promise<Proposal | null> {
  const requirements = REQUIREMENTS.filter((name) => folder.find(name));
  const source = folder.find('pyproject.toml', 'setup.py', 'Pipfile', ...requirements, 'pytest.ini');
  if (!source) return null;
  const pyproject = await folder.read('pyproject.toml');
  const others = await Promise.all(
    ['setup.py', 'setup.cfg', 'tox.ini', 'Pipfile', ...requirements].map((name) => folder.read(name)),
  );
  const venv = await findEnvironment(folder);
  const hasTestFolder = folder.find('tests', 'test');
  const usesPytest =
    [pyproject, ...others].some((text) => text.includes('pytest')) ||
    folder.find('pytest.ini', 'conftest.py') !== undefined ||
    (venv !== undefined &&
      (await folder.read(`${venv}/${folder.isWindows ? 'Scripts/pytest.exe' : 'bin/pytest'}`)) !== '');
  const unittest = hasTestFolder ? `unittest discover -s ${hasTestFolder}` : 'unittest discover';
  const tests = folder.find('manage.py') && !usesPytest ? 'manage.py test' : `-m ${usesPytest ? 'pytest' : unittest}`;
  const extra = testEntryIn(pyproject, 'project.optional-dependencies');
  const group = testEntryIn(pyproject, 'dependency-groups');

  if (folder.find('uv.lock')) {
    const flags = `${extra ? ` --extra ${extra}` : ''}${group && group !== 'dev' ? ` --group ${group}` : ''}`;
    // `uv run` brings the environment up to date by itself.
    return { source: 'uv.lock', verify: `uv run${flags} python ${tests}`, setup: `uv sync${flags}`, needsSetup: false };
  }
  if (folder.find('poetry.lock') || /^\[tool\.poetry[\].]/m.test(pyproject))
    return { source, verify: `poetry run python ${tests}`, setup: 'poetry install', needsSetup: !venv };
  if (folder.find('Pipfile'))
    return {
      source: 'Pipfile',
      verify: `pipenv run python ${tests}`,
      setup: 'pipenv install --dev',
      needsSetup: !venv,
    };

  const environment = venv ?? '.venv';
  const python = folder.program(`${environment}/${folder.isWindows ? 'Scripts' : 'bin'}/python`);
  const isPackage = folder.find('setup.py') !== undefined || /^\[(project|build-system)\]/m.test(pyproject);
  const wanted = [
    ...requirements.map((name) => `-r ${name}`),
    ...(isPackage ? [extra ? `-e ".[${extra}]"` : '-e .'] : []),
    ...(usesPytest && !extra ? ['pytest'] : []),
  ];
  // An environment that uv made has no pip in it.
  const byUv = /^uv = /m.test(await folder.read(`${environment}/pyvenv.cfg`));
  const pip = byUv ? `uv pip install --python ${python}` : `${python} -m pip install`;
  const create = !venv && `${folder.isWindows ? 'py' : 'python3'} -m venv .venv`;
  const setup = wanted.length > 0 ? folder.chain([create, `${pip} ${wanted.join(' ')}`]) : create || null;
  return { source, verify: `${python} ${tests}`, setup, needsSetup: !venv };
}

async function findEnvironment(folder: FolderView): Promise<string | undefined> {
  for (const name of VENV_FOLDERS) if (await folder.read(`${name}/pyvenv.cfg`)) return name;
  return undefined;
}

/** Returns the name under which a table of `pyproject.toml` lists what the tests need, also as a dotted key. */
function testEntryIn(pyproject: string, table: string): string | undefined {
  const section = pyproject.split(/^(?=\[)/m).find((text) => text.startsWith(`[${table}]`)) ?? '';
  const dotted = table.split('.').at(-1);
  return TEST_EXTRAS.find(
    (name) =>
      new RegExp(`^${name}\\s*=`, 'm').test(section) || new RegExp(`^${dotted}\\.${name}\\s*=`, 'm').test(pyproject),
  );
}
