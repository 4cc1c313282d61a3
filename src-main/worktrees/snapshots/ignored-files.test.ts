import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkout, contents, isWindows, land, opened, work, write } from '../testing/world';

const many = (folder: string) =>
  Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`${folder}/${index}`, '']));
const pathsOf = async (project, base, tree) => (await project.files({ base, result: tree })).map(({ path }) => path);

test('generated files and build output are there, and what looks like a secret is not, until it is included', async () => {
  const { project, dir } = opened({
    '.gitignore': '/*\n!/src\n!/.gitignore\n!/.worktreeinclude\n/src/_*\n',
    'src/a.py': 'a',
  });
  const wanted = {
    'src/_version.py': 'version = "1.0"',
    'src/_parser.py': 'token = lexer.next()\nACCESS_TOKEN = "access_token"',
    'tokenizer.json': '{}',
    '.env.example': 'API_KEY=put-yours-here',
    'ca.pem': '-----BEGIN CERTIFICATE-----',
    'target/test-classes/test.jks': 'k',
    'vendor/aws/credentials/provider.go': 'package credentials',
    'config/ports.yml': 'port: 3000',
  };
  const secrets = {
    '.env': 'A=1',
    'config/database.yml': 'password: hunter22',
    'deploy.pem': '-----BEGIN RSA PRIVATE KEY-----',
    'google-credentials.json': '{}',
    'settings.json': '{"url": "postgres://me:pw@db/shop"}',
    'src/_local.py': 'API_KEY = "sk-made-up-1"',
    'target/.env.production': 'A=1',
    'terraform.tfstate': '{}',
    '.env~': 'A=1',
    '.env-prod': 'A=1',
    'env.sh': 'export GITHUB_TOKEN=made-up',
    'config.py': 'DB_PASSWORD = "correcthorse"',
    'src/_dev.properties': 'db.password=hunter22',
    'target/classes/_dev.properties': 'db.password=hunter22',
  };
  const tracked = contents(dir);
  write(dir, { ...wanted, ...secrets, 'secrets/a': 's', 'server.pid': '1' });
  const offered = [...Object.keys(secrets), 'secrets'].sort();
  expect((await project.includeOffers()).sort()).toEqual(offered);
  await using worktree = await checkout(project);
  expect(contents(worktree.dir)).toEqual({ ...tracked, ...wanted });
  expect(worktree.missing.toSorted()).toEqual(offered);
  expect(await worktree.capture([])).toEqual({ tree: await project.snapshot(), ignored: [] });

  await project.include(offered);
  expect(await project.includeOffers()).toEqual([]);
  await using second = await checkout(project);
  expect(contents(second.dir)).toMatchObject({ ...secrets, 'secrets/a': 's' });
  expect(second.missing).toEqual([]);
});

test('a file that is newer than the snapshot is not taken for an ignored one', async () => {
  const { project, dir } = opened({ '.gitignore': '*.log\n' });
  const base = await project.snapshot();
  write(dir, { 'later.txt': 'user', 'new/later.txt': 'user', 'new/a.log': 'log', 'b.log': 'log' });
  await using worktree = await project.checkout(base, { link: false });
  expect(Object.keys(contents(worktree.dir))).toEqual(['.gitignore', 'b.log']);
  write(worktree.dir, { 'later.txt': 'run' });
  expect(await pathsOf(project, base, (await worktree.capture([])).tree)).toEqual(['later.txt']);
});

test('a large folder is mounted without its secrets, or named as missing where nothing can be mounted', async () => {
  const { project, dir } = opened({ '.gitignore': 'data/\n*.bin\n' });
  write(dir, { 'data/.env': 'A=1', ...many('data/rows'), 'model.bin': '' });
  fs.truncateSync(join(dir, 'model.bin'), 65 * 1024 ** 2);
  await using mounted = await checkout(project);
  const target = join(mounted.place.root, 'data');
  expect(mounted.borrowed).toEqual([{ source: join(dir, 'data'), target, withheld: ['.env'], isDependency: false }]);
  expect(mounted.missing).toEqual(['data/.env', 'model.bin']);
  await using linked = await checkout(project, true);
  expect(linked.missing).toEqual(['data/.env', 'data', 'model.bin']);
});

test("a stub of the user's ignored file is named and left behind, and the rest lands, a new ignored file too", async () => {
  const { project, dir } = opened({ '.gitignore': '.env*\nout/\nversion.py\n*.tmp\n' });
  write(dir, {
    '.env': 'REAL=1',
    '.env.local': 'REAL=1',
    'version.py': 'user',
    'out/old.md': 'user',
    'notes.tmp': 'user',
  });
  const [before, base] = [contents(dir), await project.snapshot()];
  await using worktree = await checkout(project);
  const written = { '.env': 'stub', 'version.py': 'stub', 'out/old.md': 'run', 'out/new.md': 'run', 'a.txt': 'run' };
  write(worktree.dir, { ...written, 'notes.tmp': null, '.env.local': 'by a command', 'out/by-a-command.md': 'run' });
  const { tree, notLanded, ignored } = await worktree.capture(Object.keys(written));
  expect(notLanded?.toSorted()).toEqual(['.env', '.env.local', 'notes.tmp', 'out/old.md', 'version.py']);
  expect(ignored).toEqual(['out/by-a-command.md']);
  await land(project, { base, result: tree });
  expect(contents(dir)).toEqual({ ...before, 'out/new.md': 'run', 'a.txt': 'run' });
});

test('a command that writes in a folder which is empty, or no longer ignored, has done work', async () => {
  const { project, dir } = opened({ '.gitignore': 'dist/\n' });
  write(dir, { 'dist/old.js': 'user' });
  fs.mkdirSync(join(dir, 'empty'));
  const change = await work(project, ({ dir: own }) => {
    fs.writeFileSync(join(own, 'empty', 'a.txt'), 'run');
    write(own, { '.gitignore': '', 'dist/new.js': 'run' });
  });
  expect(await pathsOf(project, change.base, change.result)).toEqual(['.gitignore', 'dist/new.js', 'empty/a.txt']);
});

test('small generated files come back in the next checkout, again and again, and the rest is named', async () => {
  const { project, dir } = opened({
    '.gitignore': '*.gen\nbuild/\n__pycache__/\n.env\n',
    '.worktreeinclude': '.env\n',
  });
  write(dir, { 'theirs.gen': 'user', '.env': 'REAL=1' });
  const tree = await project.snapshot();
  await using first = await project.checkout(tree, { link: false });
  const small = { 'src/own.gen': 'run', 'theirs.gen': 'run' };
  write(first.dir, { ...small, 'build/a.o': '', '__pycache__/a.pyc': '', 'node_modules/a/i.js': '', '.env': 'REAL=2' });
  let captured = await first.capture([]);
  expect(captured.unsaved).toEqual(['build/', 'node_modules/']);
  for (let resumes = 0; resumes < 2; resumes++) {
    await using next = await project.checkout(tree, { link: false, generated: captured.generated });
    expect(contents(next.dir)).toEqual({ ...contents(dir), ...small });
    captured = await next.capture([]);
    expect(captured.tree).toBe(tree);
  }
});

test.skipIf(isWindows)("no ignored file is copied through a link that the tree has in its folder's place", async () => {
  const { project, dir, top } = opened({ '.gitignore': '*.gen\n', 'src/a.txt': 'a' });
  write(dir, { 'src/a.gen': 'user' });
  write(top, { 'outside/a.txt': 'outside' });
  const before = fs.statSync(join(top, 'outside/a.txt')).mtimeMs;
  const { result } = await work(project, ({ dir: own }) => {
    write(own, { src: null });
    fs.symlinkSync(join(top, 'outside'), join(own, 'src'));
  });
  await using _worktree = await project.checkout(result, { link: false, judging: { without: [] } });
  expect(fs.readdirSync(join(top, 'outside'))).toEqual(['a.txt']);
  expect(fs.statSync(join(top, 'outside/a.txt')).mtimeMs).toBe(before);
});
