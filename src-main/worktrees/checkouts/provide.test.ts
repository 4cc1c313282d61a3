import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { free } from '../testing/free';
import { checkout, contents, isWindows, opened, read, write } from '../testing/world';

/** A workspace laid out as pnpm does it, and a virtual environment with an editable install. */
function workspace() {
  const made = opened({
    '.gitignore': 'node_modules/\ndist/\nlib/\ncoverage/\n.venv/\n',
    'packages/core/package.json': '{"main":"index.js"}',
    'packages/core/index.js': "module.exports = 'user';",
    'packages/built/package.json': '{"exports":"./lib/index.js"}',
    'packages/app/package.json': '{}',
    'packages/app/main.js': "console.log(require('@acme/core'), require('@acme/built'), require('dep'));",
  });
  const { dir } = made;
  write(dir, {
    'node_modules/.pnpm/dep@1/node_modules/dep/index.js': "module.exports = 'dep';",
    'packages/built/lib/index.js': "module.exports = 'built';",
    'packages/core/dist/index.js': 'dist',
    'packages/core/coverage/report': 'report',
    'packages/app/node_modules/.vite/cache': 'cache',
    '.venv/pyvenv.cfg': 'home = /usr/bin',
    '.venv/bin/tool': `#!${dir}/.venv/bin/python\n`,
    '.venv/lib/python3.12/site-packages/app.pth': `${dir}/src\n${dir}-other/src\n`,
    '.venv/lib/python3.12/site-packages/dep/__init__.py': 'dep',
  });
  const modules = join(dir, 'packages', 'app', 'node_modules');
  fs.mkdirSync(join(modules, '@acme'));
  for (const name of ['core', 'built']) fs.symlinkSync(`../../../${name}`, join(modules, '@acme', name));
  fs.symlinkSync('../../../node_modules/.pnpm/dep@1/node_modules/dep', join(modules, 'dep'));
  return made;
}

test.skipIf(isWindows)('dependency folders get empty mount points, and build output is a copy', async () => {
  const { project, dir } = workspace();
  await using worktree = await checkout(project);
  const folders = ['.venv', 'node_modules', 'packages/app/node_modules'];
  expect(worktree.borrowed).toEqual(
    folders.map((path) => ({
      source: join(dir, path),
      target: join(worktree.place.root, path),
      withheld: [],
      isDependency: true,
    })),
  );
  for (const { target } of worktree.borrowed) expect(fs.readdirSync(target)).toEqual([]);
  expect(worktree.readable.map((path) => fs.realpathSync(path))).toEqual([join(dir, '.git', 'objects')]);
  expect(['core/dist/index.js', 'core/coverage/report'].map((path) => read(worktree.dir, `packages/${path}`))).toEqual([
    'dist',
    'report',
  ]);
  write(worktree.dir, { 'packages/core/dist/index.js': 'rebuilt', 'node_modules/x': 'x' });
  expect(await worktree.capture(['node_modules/x'])).toEqual({
    tree: await project.snapshot(),
    ignored: ['packages/core/dist/index.js'],
    notLanded: ['node_modules/x'],
    unsaved: ['node_modules/', 'packages/core/dist/'],
  });
  expect(read(dir, 'packages/core/dist/index.js')).toBe('dist');
});

test.skipIf(isWindows)("linked dependencies lead to the worktree's own code, and outlive the worktree", async () => {
  const { project, dir, manager } = workspace();
  const before = contents(dir);
  const worktree = await checkout(project, true);
  expect(await worktree.capture([])).toEqual({ tree: await project.snapshot(), ignored: [] });
  write(worktree.dir, { 'packages/core/index.js': "module.exports = 'agent';", 'node_modules/added/index.js': 'x' });
  expect(execFileSync(process.execPath, ['packages/app/main.js'], { cwd: worktree.dir, encoding: 'utf8' })).toBe(
    'agent built dep\n',
  );
  const packages = join(worktree.dir, '.venv/lib/python3.12/site-packages');
  expect([read(packages, 'app.pth'), read(packages, 'dep/__init__.py')]).toEqual([
    `${worktree.root}/src\n${dir}-other/src\n`,
    'dep',
  ]);
  expect(read(worktree.dir, '.venv/bin/tool')).toBe(`#!${worktree.root}/.venv/bin/python\n`);
  expect(read(worktree.dir, 'packages/app/node_modules/.vite/cache')).toBeNull();
  await worktree[Symbol.asyncDispose]();
  await manager.sweep(new Set());
  await free(manager);
  expect(contents(dir)).toEqual(before);
});

test('files in .worktreeinclude are offered, copied in, and never captured', async () => {
  const { project, dir } = opened({ '.gitignore': '.env*\nconfig/\n', 'api/a.txt': 'a' });
  write(dir, {
    '.env': 'KEY=1',
    'api/.env.local': 'KEY=2',
    'config/dev.key': 'k',
    'config/other': 'o',
    '.worktreeinclude': '*.key',
  });
  expect(await project.includeOffers()).toEqual(['.env', 'api/.env.local']);
  await project.include(['.env']);
  await project.include(['.env']);
  expect(read(dir, '.worktreeinclude')).toBe('*.key\n/.env\n');
  expect(await project.includeOffers()).toEqual(['api/.env.local']);
  await using worktree = await checkout(project);
  expect(['.env', 'api/.env.local', 'config/dev.key', 'config/other'].map((path) => read(worktree.dir, path))).toEqual([
    'KEY=1',
    null,
    'k',
    'o',
  ]);
  write(worktree.dir, { '.env': 'KEY=changed', 'config/made': 'm' });
  expect(await worktree.capture(['.env'])).toMatchObject({
    tree: await project.snapshot(),
    ignored: ['config/made'],
    notLanded: ['.env'],
  });
  write(worktree.dir, { '.gitignore': null });
  const change = { base: await project.snapshot(), result: (await worktree.capture([])).tree };
  expect((await project.files(change)).map(({ path }) => path)).toEqual(['.gitignore', 'config/made']);
  expect(read(dir, '.env')).toBe('KEY=1');
});

test('a file that appears in an empty folder is not given to a worktree of an older snapshot', async () => {
  const { project, dir } = opened({ a: 'a' });
  fs.mkdirSync(join(dir, 'empty', 'inner'), { recursive: true });
  const tree = await project.snapshot();
  await using _first = await project.checkout(tree, { link: false });
  write(dir, { 'empty/landed': 'by another run' });
  await using second = await project.checkout(tree, { link: false });
  expect([(await second.capture([])).tree, fs.existsSync(join(second.dir, 'empty', 'inner'))]).toEqual([tree, true]);
});
