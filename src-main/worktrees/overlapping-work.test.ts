import { expect, test } from 'vitest';
import { conflictOf, isWindows, land, lines, opened, read, undo, work, write } from './testing/world';

test('a file that was captured stays in the work when the run later ignores it', async () => {
  const { project } = opened({ 'a.txt': 'a' });
  const change = await work(project, async (worktree) => {
    write(worktree.dir, { 'made.txt': 'made' });
    await worktree.capture([]);
    write(worktree.dir, { '.gitignore': 'made.txt\n' });
  });
  expect((await project.files(change)).map(({ path }) => path)).toEqual(['.gitignore', 'made.txt']);
});

test('landings that wait together can each be undone alone', async () => {
  const { project, dir } = opened({ 'a.txt': lines() });
  const changes = [];
  for (const line of [3, 6, 9]) changes.push(await work(project, { 'a.txt': lines({ [line]: 'run' }) }));
  write(dir, { 'a.txt': lines({ 1: 'user' }) });

  const outcomes = await Promise.all(changes.map((change) => land(project, change)));
  expect(read(dir, 'a.txt')).toBe(lines({ 1: 'user', 3: 'run', 6: 'run', 9: 'run' }));
  await undo(project, outcomes[1]!.applied);
  expect(read(dir, 'a.txt')).toBe(lines({ 1: 'user', 3: 'run', 9: 'run' }));
});

test('an edit that is made while landings wait is neither overwritten nor left out of a conflict', async () => {
  const { project, dir } = opened({ 'a.txt': lines(), 'b.txt': lines() });
  const first = await work(project, { 'a.txt': lines({ 9: 'first' }) });
  const second = await work(project, { 'b.txt': lines({ 9: 'second' }) });
  const third = await work(project, { 'b.txt': lines({ 1: 'third' }) });
  write(dir, { 'a.txt': lines({ 1: 'user' }) });
  const check = async ({ result }: { result: string }) => {
    write(dir, { 'b.txt': lines({ 1: 'late' }) });
    return result;
  };
  const [, , conflict] = await Promise.all([
    land(project, first, { check }),
    land(project, second),
    conflictOf(project, third),
  ]);
  expect(read(dir, 'b.txt')).toBe(lines({ 1: 'late', 9: 'second' }));
  expect(conflict.paths).toEqual(['b.txt']);
});

test('of changes that are listed together, one that is lost fails alone', async () => {
  const { project } = opened({ 'a.txt': 'a\n' });
  // This name looks like the heading of git's next answer.
  const odd = isWindows ? 'odd' : `${'a'.repeat(40)} ${'b'.repeat(40)}\nname`;
  const changes = [await work(project, { [odd]: '1\n2\n' }), await work(project, { 'a.txt': null, z: '\0' })];
  const lost = { base: changes[0]!.base, result: 'f'.repeat(40) };
  const listed = await Promise.allSettled([changes[0]!, lost, changes[1]!].map((each) => project.files(each)));
  expect(listed).toMatchObject([
    { value: [{ path: odd, status: 'added', additions: 2 }] },
    { reason: { message: expect.stringContaining('is lost') } },
    {
      value: [
        { path: 'a.txt', status: 'deleted', deletions: 1 },
        { path: 'z', binary: true },
      ],
    },
  ]);
});
