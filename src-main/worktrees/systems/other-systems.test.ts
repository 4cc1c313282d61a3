import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorktrees } from '../manager';
import { contents, type Files, git, land, repository, tryLand, undo, work, world, write } from '../testing/world';

function on(platform: NodeJS.Platform, files: Files, prepare?: (dir: string) => void) {
  const machine = world('app-home', platform);
  repository(machine.dir, files);
  prepare?.(machine.dir);
  return { ...machine, project: machine.open() };
}

test('on Windows a read-only file stops a landing before anything is written, and the work lands later', async () => {
  const { dir, project } = on('win32', { 'a.txt': 'a', 'z.txt': 'z' });
  const change = await work(project, { 'a.txt': 'A', 'z.txt': 'Z' });
  fs.chmodSync(join(dir, 'z.txt'), 0o444);
  await expect(tryLand(project, change)).rejects.toThrow(
    'Nothing landed, because z.txt is read-only. Clear Read-only in its Properties, and land again.',
  );
  expect(contents(dir)).toEqual({ 'a.txt': 'a', 'z.txt': 'z' });
  fs.chmodSync(join(dir, 'z.txt'), 0o644);
  await land(project, change);
  expect(contents(dir)).toEqual({ 'a.txt': 'A', 'z.txt': 'Z' });
});

test('a name that Windows cannot hold gets into no tree, and is not landed from one', async () => {
  const { dir, project, manager, home } = on('win32', { 'a.txt': 'a' });
  write(dir, { 'aux.c': 'user' });
  const change = await work(project, ({ dir: own }) => write(own, { nul: '', 'b.txt': 'b' }));
  expect(await project.blobAt(change.base, 'aux.c')).toBeNull();
  expect((await project.files(change)).map(({ path }) => path)).toEqual(['b.txt']);

  await using elsewhere = createWorktrees({ home, platform: 'linux' });
  const foreign = await work(elsewhere.project(dir), { 'a.txt': 'A', 'what?.md': '' });
  await expect(tryLand(manager.project(dir), foreign)).rejects.toThrow(
    'what?.md cannot be made: on Windows a name cannot hold ?. Have it renamed',
  );
  expect(contents(dir)).toEqual({ 'a.txt': 'a', 'aux.c': 'user' });
});

test('on Windows a worktree needs no link, and links, modes and line ends come through a landing', async () => {
  const { dir, project } = on('win32', { 'run.sh': 'one\r\n' }, (folder) => {
    fs.symlinkSync('run.sh', join(folder, 'link'));
    fs.chmodSync(join(folder, 'run.sh'), 0o755);
    git(folder, 'config', 'core.autocrlf', 'true');
  });
  const change = await work(project, (worktree) => {
    expect(contents(worktree.dir)).toEqual({ 'run.sh': 'one\r\n', link: 'run.sh' });
    write(worktree.dir, { 'run.sh': 'one\r\ntwo\r\n' });
  });
  const { applied, paths } = await land(project, change);
  expect([paths, contents(dir)]).toEqual([['run.sh'], { 'run.sh': 'one\r\ntwo\r\n', link: '-> run.sh' }]);
  await undo(project, applied);
  expect(contents(dir)).toEqual({ 'run.sh': 'one\r\n', link: '-> run.sh' });
  expect(fs.statSync(join(dir, 'run.sh')).mode & 0o100).toBe(0o100);
});

test("on macOS Finder's files are nobody's work, and keep no folder from going, unless they are tracked", async () => {
  const tracked = { 'kept/.DS_Store': 'tracked' };
  const { dir, project } = on('darwin', { 'old/deep/a': 'a', 'docs/b': 'b', 'kept/c': 'c', ...tracked });
  const change = await work(project, ({ dir: own }) => {
    write(own, { old: null, docs: null, 'kept/c': null, '.DS_Store': 'view' });
    write(own, { docs: 'file' });
  });
  write(dir, { 'old/.DS_Store': 'view', 'old/deep/._a': 'attributes', 'docs/.DS_Store': 'view' });
  expect(await project.snapshot()).toBe(change.base);
  await land(project, change);
  expect([contents(dir), fs.existsSync(join(dir, 'old'))]).toEqual([{ docs: 'file', ...tracked }, false]);
});

test("Finder's files in Muster's home are not taken for its own", async () => {
  const { home, project, manager, start } = on('darwin', { a: 'a' });
  await land(project, await work(project, { a: 'b' }));
  await manager[Symbol.asyncDispose]();
  const browse = (folder: string) => {
    for (const each of fs.readdirSync(folder, { withFileTypes: true }))
      if (each.isDirectory()) browse(join(folder, each.name));
    write(folder, { '.DS_Store': 'view' });
  };
  browse(home);
  const next = start();
  expect(await next.recover()).toEqual([]);
  await next.sweep(new Set());
  const again = next.project(project.dir);
  expect((await land(again, await work(again, { a: 'c' }))).paths).toEqual(['a']);
});

const [COMPOSED, APART] = ['caf\u00e9.txt', 'cafe\u0301.txt'];

test('a file that answers to both Unicode forms of its name is in each tree once, as git lists it', async () => {
  const { dir, project } = on('darwin', { [APART]: 'one' });
  // A second link stands in for a disk that ignores the form.
  fs.linkSync(join(dir, APART), join(dir, COMPOSED));
  for (const tree of [await project.snapshot({ include: [APART] }), await project.record([APART])]) {
    const files = await project.files({ base: await project.record([]), result: tree });
    expect(files.map(({ path }) => path)).toEqual([COMPOSED]);
  }
  const change = await work(project, ({ dir: own }) => fs.linkSync(join(own, COMPOSED), join(own, APART)));
  expect(change.result).toBe(change.base);
});

test.runIf(process.platform === 'linux')('two files whose names differ only in Unicode form stay two', async () => {
  const { dir, project } = on('linux', { [COMPOSED]: 'one', [APART]: 'two' });
  await land(project, await work(project, { [APART]: 'changed' }));
  expect(contents(dir)).toEqual({ [COMPOSED]: 'one', [APART]: 'changed' });
});
