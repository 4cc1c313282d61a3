import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { blankDrive } from './testing/drive';
import { conflictOf, contents, land, lines, repository, undo, work, world, write } from './testing/world';

/** A repository on a real exFAT drive, which ignores letter case and keeps no permissions. */
function onExfat(context: TestContext, files: Record<string, string>) {
  const { drive, mount } = blankDrive(context, 'mkfs.exfat');
  mount('mount.exfat-fuse');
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
