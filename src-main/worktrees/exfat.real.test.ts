import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext, vi } from 'vitest';
import { delegates, harness, writes } from '../orchestrator/testing/harness';
import { blankDrive } from './testing/drive';
import {
  checkout,
  conflictOf,
  contents,
  land,
  lines,
  opened,
  repository,
  tryLand,
  undo,
  work,
  world,
  write,
} from './testing/world';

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

/** A machine whose home and project are both on the drive, so that the store and the worktrees ignore case too. */
function allOnExfat(context: TestContext) {
  const { drive, mount } = blankDrive(context, 'mkfs.exfat');
  mount('mount.exfat-fuse');
  vi.stubEnv('TMPDIR', drive);
}

test('a rename in the case of letters beyond ASCII is captured, lands and is undone', async (context) => {
  allOnExfat(context);
  const files = { 'Папка/Файл': 'a', 'Été.txt': 'b' };
  const { project, dir } = opened(files);
  const base = await project.snapshot();
  // Nothing is mounted in a home on such a drive.
  await using worktree = await project.checkout(base, { link: true });
  for (const [from, to] of Object.entries({ 'Папка/Файл': 'Папка/файл', Папка: 'папка', 'Été.txt': 'été.txt' }))
    fs.renameSync(join(worktree.dir, from), join(worktree.dir, to));
  const change = { base, result: (await worktree.capture([])).tree };
  const { applied } = await land(project, change);
  expect(contents(dir)).toEqual({ 'папка/файл': 'a', 'été.txt': 'b' });
  expect(await project.snapshot()).toBe(change.result);
  await undo(project, applied);
  expect(contents(dir)).toEqual(files);
});

test('a secret is withheld by any spelling of its name', async (context) => {
  const { project, dir } = onExfat(context, { '.gitignore': '.env\n' });
  write(dir, { '.env': 'TOKEN=1' });
  expect([await project.withholds('.env'), await project.withholds('.ENV')]).toEqual([true, true]);
});

test('an edit that names its file in another case is recorded under the name on the disk', async (context) => {
  const { project, dir } = onExfat(context, FILES);
  const base = await project.record(['src/B.TXT']);
  write(dir, { 'src/B.TXT': 'edited' });
  await undo(project, { base, result: await project.record(['src/B.TXT']) });
  expect(contents(dir)).toEqual(FILES);
});

test('a link that the drive cannot hold stops the landing, and is named', async (context) => {
  const { project, dir } = onExfat(context, FILES);
  const change = await work(project, (worktree) => {
    write(worktree.dir, { 'Readme.md': 'agent' });
    fs.symlinkSync('Readme.md', join(worktree.dir, 'link'));
  });
  await expect(tryLand(project, change)).rejects.toThrow('link is a symbolic link, which cannot be made here');
  expect(contents(dir)).toEqual(FILES);
});

test('a home on the drive keeps the modes of a project elsewhere, and refuses names that it would confuse', async (context) => {
  const { dir } = world();
  repository(dir, { 'Src/run.sh': 'one' });
  fs.chmodSync(join(dir, 'Src/run.sh'), 0o755);
  allOnExfat(context);
  const project = world().manager.project(dir);
  const base = await project.snapshot();
  await using worktree = await project.checkout(base, { link: true });
  write(worktree.dir, { 'Src/run.sh': 'two' });
  await land(project, { base, result: (await worktree.capture([])).tree });
  expect([contents(dir), fs.statSync(join(dir, 'Src/run.sh')).mode & 0o777]).toEqual([{ 'Src/run.sh': 'two' }, 0o755]);
  write(dir, { 'src/b.txt': 'b' });
  await expect(checkout(project, true)).rejects.toThrow('Src and src differ only in letter case');
});

test('a delegation lands and is undone, with the home and the project on the drive', async (context) => {
  allOnExfat(context);
  const h = await harness(
    {
      main: [delegates([{ goal: 'edit' }, { goal: 'add' }]), { text: 'Done.' }],
      edit: [writes('Src/b.txt', 'agent'), { text: 'Edited.' }],
      add: [writes('Src/Größe.txt', 'new'), { text: 'Added.' }],
    },
    { files: FILES },
  );
  await h.turn();
  expect(h.all().map(({ landing }) => landing.state)).toEqual(['landed', 'landed']);
  expect(h.contents()).toEqual({ ...FILES, 'Src/b.txt': 'agent', 'Src/Größe.txt': 'new' });
  await h.undoTurn();
  expect(h.contents()).toEqual(FILES);
});
