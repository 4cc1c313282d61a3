import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Files, world, write } from '../../../worktrees/testing/world';
import { propose } from './propose';

function folder(files: Files) {
  const { dir } = world();
  mkdirSync(dir, { recursive: true });
  write(dir, files);
  return dir;
}

const manifest = (fields: object) => ({ 'package.json': JSON.stringify(fields) });
const tested = manifest({ scripts: { test: 'vitest run' } });
const pytest = '[project]\nname = "a"\n[project.optional-dependencies]\ntests = ["pytest"]\n';

test.each<[string, Files]>([
  ['go test ./...', { 'go.mod': '', Makefile: 'test:\n', ...tested }],
  ['cargo test', { 'Cargo.toml': '[package]' }],
  ['cargo test --workspace', { 'Cargo.toml': '[workspace]' }],
  ['mvn -B test', { 'pom.xml': '', 'build.gradle': '' }],
  ['./mvnw -B test', { 'pom.xml': '', mvnw: '' }],
  ['./gradlew test', { 'build.gradle.kts': '', gradlew: '' }],
  ['npm test', manifest({ scripts: { test: 'jest', build: 'vite build' } })],
  ['npm run build && npm test', manifest({ scripts: { test: 'node --test dist/', build: 'tsc' } })],
  ['npm run build && npm test', manifest({ main: 'lib/a.js', scripts: { test: 'mocha', build: 'tsc' } })],
  ['npm test', manifest({ main: 'lib/a.js', scripts: { pretest: 'npm run build', test: 'mocha', build: 'tsc' } })],
  ['npm run build', manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1', build: 'tsc' } })],
  ['yarn test', { ...tested, 'yarn.lock': '' }],
  ['bun run test', { ...tested, 'bun.lock': '' }],
  ['pnpm test', { ...manifest({ packageManager: 'pnpm@10.0.0', scripts: { test: 'a' } }), 'yarn.lock': '' }],
  ['pnpm -r --if-present run build && pnpm -r --if-present run test', { ...manifest({}), 'pnpm-workspace.yaml': '' }],
  ['uv run --extra tests python -m pytest', { 'pyproject.toml': pytest, 'uv.lock': '' }],
  ['poetry run python -m pytest', { 'pyproject.toml': '[tool.poetry]\n[tool.pytest]' }],
  ['venv/bin/python -m pytest', { 'requirements.txt': 'pytest', 'venv/pyvenv.cfg': 'home = /' }],
  ['.venv/bin/python -m unittest discover -s tests', { 'setup.py': '', 'tests/test_a.py': '' }],
  ['make all && make check', { Makefile: 'all: a\ncheck:\n\t./a\n', ...manifest({}) }],
])('it proposes %s', async (verify, files) => {
  expect((await propose(folder(files), { shell: 'posix' })).verify).toBe(verify);
});

test('a set-up command is needed only where the checkout has no dependencies installed', async () => {
  const dir = folder({ 'pyproject.toml': pytest });
  const install = '.venv/bin/python -m pip install -e ".[tests]"';
  const options = { shell: 'posix' } as const;
  expect(await propose(dir, options)).toMatchObject({ setup: `python3 -m venv .venv && ${install}`, needsSetup: true });
  write(dir, { '.venv/pyvenv.cfg': 'home = /' });
  expect(await propose(dir, options)).toMatchObject({ setup: install, needsSetup: false });
});

test('PowerShell gets commands that its version 5.1 can run', async () => {
  const options = { shell: 'powershell' } as const;
  expect((await propose(folder({ 'build.gradle': '', 'gradlew.bat': '' }), options)).verify).toBe(
    '.\\gradlew.bat test',
  );
  expect((await propose(folder({ 'requirements.txt': '' }), options)).setup).toBe(
    'py -m venv .venv; if ($?) { .\\.venv\\Scripts\\python -m pip install -r requirements.txt }',
  );
});

test("Git Bash gets Windows' programs in the words of bash", async () => {
  const options = { shell: 'git-bash' } as const;
  const gradle = folder({ 'build.gradle': '', gradlew: '', 'gradlew.bat': '' });
  expect((await propose(gradle, options)).verify).toBe('./gradlew.bat test');
  expect((await propose(folder({ 'requirements.txt': '' }), options)).setup).toBe(
    'py -m venv .venv && .venv/Scripts/python -m pip install -r requirements.txt',
  );
});

test("nothing of a project's text reaches a command, and nothing is run", async () => {
  const dir = folder(
    manifest({ packageManager: 'touch ran@1', scripts: { test: 'touch ran', 'test; touch ran': '' } }),
  );
  expect(JSON.stringify(await propose(dir))).not.toContain('touch');
  expect(readdirSync(dir)).toEqual(['package.json']);
});

test('a folder that is empty, gone or has a damaged manifest gets no proposal', async () => {
  const dirs = [
    folder({}),
    join(folder({}), 'gone'),
    folder({ 'package.json': '{' }),
    folder({ 'package.json/a': '' }),
  ];
  expect(await Promise.all(dirs.map((dir) => propose(dir)))).toEqual([null, null, null, null]);
});
