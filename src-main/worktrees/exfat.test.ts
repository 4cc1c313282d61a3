import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { conflictOf, contents, land, lines, repository, undo, work, world, write } from './testing/world';

/** A repository on a real exFAT drive, which ignores letter case and keeps no permissions. */
function onExfat({ skip }: TestContext, files: Record<string, string>) {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'muster-exfat-')));
  const [image, drive] = [join(top, 'image'), join(top, 'drive')];
  const undoSteps: string[][] = [];
  onTestFinished(() => {
    for (const [program, ...args] of undoSteps) spawnSync(program!, args);
    fs.rmSync(top, { recursive: true });
  });
  const run = (program: string, ...args: string[]) => {
    const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
    if (status !== 0) skip(`Mounting exFAT needs root, FUSE and a loop device. ${program}: ${error ?? stderr}`);
    return stdout.trim();
  };
  fs.mkdirSync(drive);
  run('truncate', '--size=32M', image);
  run('mkfs.exfat', image);
  const device = run('losetup', '--find', '--show', image);
  undoSteps.unshift(['losetup', '--detach', device]);
  run('mount.exfat-fuse', device, drive);
  undoSteps.unshift(['umount', '--lazy', drive]);
  const dir = repository(join(drive, 'project'), files);
  return { dir, project: world().manager.project(dir) };
}

const FILES = { 'Src/Deep/a.txt': lines(), 'Src/b.txt': 'b', 'Readme.md': 'readme' };
const renameInCase = ({ dir }: { dir: string }) => {
  for (const [from, to] of Object.entries({ 'Src/Deep': 'Src/deep', Src: 'src', 'Readme.md': 'README.md' }))
    fs.renameSync(join(dir, from), join(dir, to));
};

test.for([false, true])('a rename in case alone lands and is undone, with a merge: %s', async (isMerged, context) => {
  const { project, dir } = onExfat(context, FILES);
  const change = await work(project, renameInCase);
  const text = isMerged ? lines({ 1: 'user' }) : lines();
  write(dir, { 'Src/Deep/a.txt': text });
  const { applied } = await land(project, change);
  expect(contents(dir)).toEqual({ 'src/deep/a.txt': text, 'src/b.txt': 'b', 'README.md': 'readme' });
  expect(await project.snapshot()).toBe(applied.result);
  await undo(project, applied);
  expect(contents(dir)).toEqual({ ...FILES, 'Src/Deep/a.txt': text });
});

test('work lands in a folder that the user has renamed in case, and a new file is undone', async (context) => {
  const { project, dir } = onExfat(context, FILES);
  const change = await work(project, { 'Src/Deep/a.txt': lines({ 9: 'agent' }), 'Src/new.txt': 'new' });
  renameInCase({ dir });
  const before = { ...contents(dir), 'src/deep/a.txt': lines({ 1: 'user' }) };
  write(dir, { 'src/deep/a.txt': lines({ 1: 'user' }) });
  expect((await conflictOf(project, change)).paths).toEqual(['src/new.txt']);
  const { applied } = await land(project, change, { side: 'ours' });
  expect(contents(dir)).toEqual({
    ...before,
    'src/deep/a.txt': lines({ 1: 'user', 9: 'agent' }),
    'src/new.txt': 'new',
  });
  await undo(project, applied);
  expect(contents(dir)).toEqual(before);
});

test("a new file whose name differs from the user's only in case is a conflict", async (context) => {
  const { project, dir } = onExfat(context, FILES);
  for (const twins of [{ 'README.md': 'agent' }, { 'README.md': 'readme' }, { one: '1', ONE: '2' }]) {
    await conflictOf(project, await work(project, twins));
    expect(contents(dir)).toEqual(FILES);
  }
});
