import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, git, lines, read } from '../../worktrees/testing/world';
import { freeDisk } from '../projects/disk';
import { delegates, harness, writes } from '../testing/harness';
import { onBranch } from '../testing/on-branch';

const files = { a: lines(), b: 'b\n', c: 'c\n' };

test("the branch's work, committed and not, joins the user's own, and Undo and pending runs go on", async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'x' }, { goal: 'y' }]), 'done'],
      x: [writes('x', 'x'), 'done'],
      y: [writes('y', 'y'), 'done'],
    },
    { files, settings: { mode: 'work-along' } },
  );
  h.setProject('subagentTerminal', true);
  const b = await onBranch(h, 'b');
  commit(b.dir, { a: lines({ 1: 'branch' }), b: null });
  await b.turn();
  await b.land(['x']);
  h.write({ a: lines({ 9: 'user' }), c: 'staged\n' });
  git(h.dir, 'add', 'c');

  expect(await b.command('branch.previewBring')).toMatchObject({
    files: [{ path: 'a', additions: 1 }, { path: 'b', status: 'deleted' }, { path: 'x' }],
    conflicts: [],
    onto: 'main',
  });
  expect(await b.command('branch.bring')).toEqual(['a', 'b', 'x']);
  expect(h.contents()).toEqual({ a: lines({ 1: 'branch', 9: 'user' }), c: 'staged\n', x: 'x' });
  expect(git(h.dir, 'diff', '--cached', '--name-only')).toBe('c\n');
  expect(await b.command('branch.bring')).toEqual([]);

  await freeDisk(h.engine, false);
  await b.land(['y']);
  await b.undo('x');
  expect(await b.command('branch.bring')).toEqual(['x', 'y']);
  expect([h.read('x'), h.read('y')]).toEqual([null, 'y']);
  await b.command('branch.takeBack');
  await b.command('branch.takeBack');
  expect(h.contents()).toEqual({ ...files, a: lines({ 9: 'user' }), c: 'staged\n' });
});

test('a conflict brings nothing until the user has chosen a side, and that can be undone', async () => {
  const h = await harness({}, { files });
  const b = await onBranch(h, 'b');
  b.write({ a: lines({ 1: 'branch', 5: 'branch' }), b: 'branch\n' });
  h.write({ a: lines({ 1: 'user' }) });
  const before = h.contents();
  expect((await b.command('branch.previewBring')).conflicts).toEqual(['a']);
  await expect(b.command('branch.bring')).rejects.toThrow(/Nothing was brought.*same lines of a\. Choose/);
  expect(h.contents()).toEqual(before);
  await b.command('branch.bring', { side: 'branch', settles: ['a'] });
  expect(h.read('a')).toBe(lines({ 1: 'branch', 5: 'branch' }));
  await b.command('branch.takeBack');
  expect(h.contents()).toEqual(before);
  await b.command('branch.bring', { side: 'user', settles: ['a'] });
  expect([h.read('a'), h.read('b')]).toEqual([lines({ 1: 'user', 5: 'branch' }), 'branch\n']);
});

test("the user's uncommitted work survives although the branch has thrown its copy away", async () => {
  const h = await harness({}, { files });
  h.write({ a: lines({ 9: 'user' }), notes: 'mine', draft: 'one' });
  const b = await onBranch(h, 'b');
  b.write({ a: lines({ 1: 'branch' }), notes: null });
  h.write({ draft: 'two' });
  expect(await b.command('branch.bring')).toEqual(['a']);
  expect(h.contents()).toEqual({ ...files, a: lines({ 1: 'branch', 9: 'user' }), notes: 'mine', draft: 'two' });
});

test('work that the user has brought and thrown away is brought again', async () => {
  const h = await harness({}, { files });
  const b = await onBranch(h, 'b');
  for (const text of ['one', 'two']) {
    b.write({ b: text });
    await b.command('branch.bring');
  }
  git(h.dir, 'checkout', '.');
  await b.command('branch.bring');
  expect(h.read('b')).toBe('two');
});

test("a conflict with the user's commits ends once the branch has merged them", async () => {
  const h = await harness({}, { files });
  const b = await onBranch(h, 'b');
  commit(b.dir, { b: 'branch\n' });
  commit(h.dir, { b: 'main\n' });
  await expect(b.command('branch.bring')).rejects.toThrow(/same lines of b/);
  expect(() => b.git('merge', 'main')).toThrow(/failed/);
  await expect(b.command('branch.bring')).rejects.toThrow(/A merge is under way/);
  commit(b.dir, { b: 'both\n' });
  expect([await b.command('branch.bring'), h.read('b')]).toEqual([['b'], 'both\n']);
});

test('a branch that existed brings all that it has of its own, from outside a sub-folder too', async () => {
  const h = await harness({}, { files: { top: 'top', 'app/a': 'a', 'app/b': 'b' } });
  h.machine.unguard();
  git(h.dir, 'switch', '-qc', 'old');
  commit(h.dir, { top: 'old', 'app/a': 'old' });
  git(h.dir, 'switch', '-q', 'main');
  commit(h.dir, { 'app/b': 'main' });
  const b = await onBranch(h, 'old', { project: join(h.dir, 'app'), mayExist: true });
  expect([b.read('a'), b.git('status', '--short')]).toEqual(['old', '']);
  expect(await b.command('branch.bring')).toEqual(['a', '../top']);
  expect(['top', 'app/a', 'app/b'].map((path) => read(h.dir, path))).toEqual(['old', 'old', 'main']);
});
