import { expect, test } from 'vitest';
import { isWindows, lines } from '../../worktrees/testing/world';
import { runs, writes } from '../testing/harness';
import { committing } from './testing/committing';

const FILES = { 'a.txt': lines(), 'b.txt': lines() };

test("the user's line stays theirs although an agent has dropped it and put it back", async () => {
  const h = await committing(FILES);
  h.write({ 'a.txt': `${lines()}mine\n` });
  await h.edits('Rewrite', { 'a.txt': lines({ 1: 'agent' }) });
  await h.edits('Put my line back', { 'a.txt': `${lines({ 1: 'agent' })}mine\n`, 'b.txt': lines({ 1: 'agent' }) });
  expect((await h.preview()).leftOut).toEqual([{ path: 'a.txt', reason: 'tangled' }]);
  await h.commit();
  expect([h.show('a.txt'), h.show('b.txt')]).toEqual([expect.not.stringContaining('mine'), lines({ 1: 'agent' })]);
});

test.skipIf(isWindows)(
  "a file that an agent removed and made again is not committed as deleted, nor with the user's lines",
  async () => {
    const h = await committing(FILES);
    h.write({ 'a.txt': lines({ 5: 'mine' }) });
    const again = lines({ 1: 'agent', 5: 'mine' });
    await h.main('Remove', runs('rm a.txt'), runs('mv b.txt .git/aside'));
    await h.main('Make again', writes('a.txt', again), runs('mv .git/aside b.txt'), writes('c.txt', 'c\n'));
    expect((await h.preview()).leftOut).toEqual([{ path: 'a.txt', reason: 'tangled' }]);
    await h.commit();
    expect([h.status(), h.show('a.txt')]).toEqual([[' M a.txt'], lines()]);

    const { branch, changes } = await h.command('commit.preview', { includes: [], whole: ['a.txt'] });
    await h.make({ branch, whole: ['a.txt'], commits: changes.map(({ pieces }) => ({ pieces, message: 'Whole' })) });
    expect([h.status(), h.show('a.txt')]).toEqual([[], again]);
  },
);
