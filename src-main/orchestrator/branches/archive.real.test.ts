import { chmodSync, existsSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listLosses } from '../../../src-shared/commands/branches';
import { namesIn } from '../../worktrees/files';
import { commit, git } from '../../worktrees/testing/world';
import { onPlan, proposes } from '../plans/testing/planning';
import { freeDisk } from '../projects/disk';
import { delegates, harness, writes } from '../testing/harness';
import { onBranch } from '../testing/on-branch';

const files = { '.gitignore': '*.log\ndata\n.cache\n', a: 'a' };

test('archiving names what is not committed and asks, and restoring brings it back with Undo and pending runs', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'x' }, { goal: 'y' }]), 'done'],
      x: [writes('x', 'x'), 'done'],
      y: [writes('y', 'y'), 'done'],
    },
    { files, settings: { mode: 'work-along' } },
  );
  h.setProject('subagentTerminal', true);
  h.write({ 'data/theirs': 'copied', mine: 'copied' });
  const b = await onBranch(h, 'b');
  b.write({ a: 'committed' });
  b.git('commit', '-qam', 'On the branch');
  await b.turn();
  await b.land(['x']);
  b.write({ 'data/made': '1', 'notes.log': '1', 'node_modules/dep': '1', '.cache/entry': '1' });

  const { worktree, unlanded } = await b.command('branch.losses');
  expect([worktree, unlanded]).toEqual([
    { uncommitted: ['x'], ignored: ['data/made', 'notes.log'], stranded: [] },
    ['y'],
  ]);
  await expect(b.command('branch.archive')).rejects.toThrow(/Nothing was removed.*x, data\/made/);
  b.write({ late: 'late' });
  await expect(b.command('branch.archive', { accepted: listLosses(worktree) })).rejects.toThrow(/committed: late\./);
  await b.command('branch.archive', { accepted: [...listLosses(worktree), 'late'] });
  expect([existsSync(b.dir), git(h.dir, 'show', 'b:a')]).toEqual([false, 'committed']);
  expect(git(h.dir, 'worktree', 'list').trim().split('\n')).toHaveLength(1);
  await expect(b.send()).rejects.toThrow(/is archived\. Restore/);
  await expect(b.undo('x')).rejects.toThrow(/is archived\. Restore/);
  await expect(b.command('archive.delete')).rejects.toThrow(/not committed: late.* x/);

  await freeDisk(h.engine, false);
  await b.command('branch.restore');
  expect(['a', 'x', 'late', 'mine', 'data/theirs'].map(b.read)).toEqual(['committed', 'x', 'late', 'copied', 'copied']);
  await b.land(['y']);
  await b.undo('x');
  expect([b.read('x'), b.read('y'), b.conversation.info().archived]).toEqual([null, 'y', false]);
});

test('a branch that has moved on since it was archived is restored with both kinds of work', async () => {
  const h = await harness({}, { files });
  const b = await onBranch(h, 'b');
  b.write({ saved: 'saved' });
  await b.command('branch.archive', { accepted: ['saved'] });
  git(h.dir, 'switch', '-q', 'b');
  commit(h.dir, { a: 'newer' });
  await expect(b.command('branch.restore')).rejects.toThrow(/b is checked out in .*Switch/);
  git(h.dir, 'switch', '-q', 'main');
  await b.command('branch.restore');
  expect([b.read('a'), b.git('status', '--short')]).toEqual(['newer', '?? saved']);
});

test('deleting asks first, keeps the branch, and leaves nothing in the home', async () => {
  const h = await harness({}, { files });
  const b = await onBranch(h, 'b');
  commit(b.dir, { a: 'committed' });
  b.git('switch', '-q', '--detach');
  commit(b.dir, { a: 'on no branch' });
  const { worktree } = await b.command('branch.losses');
  expect(worktree.stranded).toEqual([b.git('rev-parse', '--short', 'HEAD')]);
  await expect(b.command('archive.delete')).rejects.toThrow(/Nothing was removed/);
  await b.command('archive.delete', { accepted: worktree.stranded });
  await h.engine.housekeeping.round();
  expect(git(h.dir, 'show', 'b:a')).toBe('committed');
  expect([namesIn(join(h.home, 'branches')), h.engine.services.worktrees.stores()]).toEqual([[], []]);
});

test('a worktree that the user has switched, unlinked or removed says so, and is put right', async () => {
  const h = await harness({ main: ['done'] }, { files });
  const b = await onBranch(h, 'b');
  commit(b.dir, { a: 'committed' });
  b.write({ draft: 'draft' });
  const isCured = async (words: RegExp) => {
    await expect(b.send()).rejects.toThrow(words);
    await expect(b.command('branch.bring')).rejects.toThrow(words);
    await b.command('branch.restore');
    expect([await b.command('branch.fault'), b.git('branch', '--show-current')]).toEqual([null, 'b']);
    return b.git('status', '--short');
  };
  b.git('switch', '-qc', 'other');
  expect(await isCured(/is on the branch other now\. Switch it back/)).toBe('?? draft');
  rmSync(join(h.dir, '.git/worktrees'), { recursive: true });
  expect((await b.command('branch.losses')).worktree.uncommitted).toEqual(['a', 'draft']);
  expect(await isCured(/Git no longer knows the worktree.*Restore/)).toBe('?? draft');
  await b.command('branch.bring');
  rmSync(b.dir, { recursive: true });
  expect(await isCured(/has been removed.*Restore/)).toBe('');
  // The folder has the only copy of the draft now.
  expect([await b.command('branch.bring'), h.read('draft')]).toEqual([[], 'draft']);
  git(h.dir, 'branch', '-m', 'b', 'renamed');
  await b.turn();
  expect(b.conversation.info().branch.name).toBe('renamed');
});

test("looking at what a worktree holds runs no hook, which an agent's file tools may have written", async () => {
  const h = await harness({ main: ['done'] }, { files });
  const b = await onBranch(h, 'b');
  b.git('config', 'core.hooksPath', 'hooks');
  b.write({ 'hooks/post-index-change': '#!/bin/sh\ntouch ran\n' });
  chmodSync(join(b.dir, 'hooks/post-index-change'), 0o755);
  utimesSync(join(b.dir, 'a'), 1, 1);
  const { worktree } = await b.command('branch.losses');
  expect([worktree.uncommitted, b.read('ran')]).toEqual([['hooks/post-index-change'], null]);
});

test('no work starts in a conversation that is archived, or whose worktree is on another branch', async () => {
  const h = await harness({ main: [proposes([{ goal: 'x' }]), 'done'], x: ['done'] }, { files });
  const b = await onBranch(h, 'b');
  const plan = onPlan(b);
  await b.command('conversation.update', { planFirst: true });
  await b.turn();
  b.git('switch', '-qc', 'other');
  await expect(plan.begin()).rejects.toThrow(/Switch it back/);
  await b.command('branch.restore');
  await plan.approve();
  await b.command('branch.archive');
  const [runId] = b.journal.runs.keys();
  await expect(b.command('run.message', { runId, text: 'More' })).rejects.toThrow(/is archived/);
  await expect(b.command('run.resume', { runIds: [runId] })).rejects.toThrow(/is archived/);
  await expect(b.command('conversation.retry')).rejects.toThrow(/is archived/);
  await expect(b.command('commit.preview', { includes: [] })).rejects.toThrow(/is archived/);
  await expect(b.command('pullRequest.preview')).rejects.toThrow(/is archived/);
});

test('a branch follows its project to a new place', async () => {
  const h = await harness({}, { files });
  const b = await onBranch(h, 'b');
  b.write({ a: 'branch' });
  const moved = `${h.dir}-moved`;
  renameSync(h.dir, moved);
  await expect(b.send()).rejects.toMatchObject({ fix: 'folder' });
  await b.command('conversation.update', { project: moved });
  expect(await b.command('branch.bring')).toEqual(['a']);
  expect(git(moved, 'status', '--short')).toBe(' M a\n');
});
