import { expect, test } from 'vitest';
import { lines } from '../../worktrees/testing/world';
import { runs, writes } from '../testing/harness';
import { committing } from './testing/committing';

/** A subagent has widened a sparse checkout, and its edit to a file beyond the user's patterns has landed. */
async function landedBeyond() {
  const h = await committing({ 'near/a': 'a\n', 'far/edited': lines(), 'far/same': 'same\n' });
  h.git('sparse-checkout', 'set', '--cone', 'near');
  await h.lands('Far', [runs('git sparse-checkout add far'), writes('far/edited', lines({ 9: 'subagent' }))]);
  return h;
}

test("an edit beyond a sparse checkout is committed without the user's later lines", async () => {
  const h = await landedBeyond();
  h.write({ 'far/edited': lines({ 1: 'user', 9: 'subagent' }) });
  await h.commitAll('Far');
  expect(h.git('show', '--format=%s', '--name-only')).toBe('Far\n\nfar/edited\n');
  expect(h.show('far/edited')).toBe(lines({ 9: 'subagent' }));
});

test('an edit beyond a sparse checkout that is undone leaves nothing to commit', async () => {
  const h = await landedBeyond();
  await h.undo('Far');
  expect((await h.preview()).changes).toEqual([]);
});

test('the undo of a committed edit beyond a sparse checkout reverts its lines, and deletes no file', async () => {
  const h = await landedBeyond();
  await h.commitAll('Far');
  await h.undo('Far');
  await h.commitAll('Undo');
  expect(h.git('diff', '--stat', 'HEAD~2', 'HEAD')).toBe('');
  expect((await h.preview()).changes).toEqual([]);
  h.git('sparse-checkout', 'reapply');
  expect(h.status()).toEqual([]);
});

test('in a sparse checkout, a new file that the user has changed and committed is not offered again', async () => {
  const h = await committing({ 'near/a': 'a\n', 'far/b': 'b\n' });
  h.git('sparse-checkout', 'set', '--cone', 'near');
  await h.lands('New', { 'near/new': lines() });
  h.write({ 'near/new': lines({ 1: 'committed' }) });
  h.git('add', 'near/new');
  h.git('commit', '-qm', 'By hand');
  h.write({ 'near/new': lines({ 1: 'committed', 9: 'not committed' }) });
  expect((await h.preview()).changes).toEqual([]);
});
