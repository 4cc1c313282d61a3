import { expect, test } from 'vitest';
import { foldRuns } from '../../../../src-shared/log/fold-runs';
import { delegates, harness, runs, writes } from '../../testing/harness';

/** A worker whose first work has reached the project with its parent's, and whose follow-up waits for the user. */
async function followedUp(...laterSteps: object[]) {
  const h = await harness(
    {
      main: [delegates([{ goal: 'p', tools: ['write', 'delegation'] }]), 'done', ...laterSteps, 'done'],
      p: [delegates([{ goal: 'c' }]), 'ok'],
      c: [writes('first', '1'), 'ok', writes('second', '2'), 'ok'],
    },
    { files: { kept: 'kept' }, settings: { delegation: { maxDepth: 2 } } },
  );
  await h.turn();
  await h.message('c', 'more');
  return h;
}

test("a worker's Undo takes back what it landed in the project, and leaves what came in with its parent", async () => {
  const h = await followedUp();
  await h.land(['c']);
  expect(h.contents()).toEqual({ kept: 'kept', first: '1', second: '2' });
  await h.undo('c');
  expect([h.contents(), h.run('c').landing.state]).toEqual([{ kept: 'kept', first: '1' }, 'undone']);
  await h.undoTurn({ turnId: h.run('p').turnId });
  expect(h.contents()).toEqual({ kept: 'kept' });
});

test('a landing says where it went, which holds also while its parent still reads as running', async () => {
  const h = await followedUp();
  await h.land(['c']);
  const parentEnd = h.journal.all('run_ended').find(({ runId }) => runId === h.run('p').id);
  const folded = new Map();
  h.journal.events
    .filter((event) => event !== parentEnd)
    .reduce((record, event) => foldRuns(folded, record, event), []);
  expect(folded.get(h.run('p').id).state).toBe('running');
  expect(folded.get(h.run('c').id).landed).toMatchObject([{ inProject: false }, { inProject: true }]);
});

test("a command's record names what it deleted, and not what a worker landed while it ran", async () => {
  const h = await followedUp(runs('rm kept; echo began-$((1 + 1)); until [ -e second ]; do sleep 0.05; done'));
  await h.send('tidy up');
  await h.shown('main', 'began-2');
  await h.land(['c']);
  expect(h.journal.all('project_edited')).toMatchObject([{ paths: ['kept'], deleted: ['kept'] }]);
});

test('work that landed in parts is undone whole, and lands again whole', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'a', tools: ['write'] }]), 'done'],
      a: [writes('first', '1'), 'ok', writes('second', '2'), 'ok', writes('first', '3'), 'ok'],
    },
    { files: { kept: 'kept' }, settings: { mode: 'work-along' } },
  );
  const followUp = () => h.message('a', 'more');
  await h.turn();
  await h.land(['a']);
  await followUp();
  await h.undo('a');
  expect(h.contents()).toEqual({ kept: 'kept' });
  await h.land(['a']);
  expect(h.contents()).toEqual({ kept: 'kept', first: '1', second: '2' });

  await followUp();
  await h.land(['a']);
  await h.undoTurn({ turnId: h.run('a').turnId });
  expect(h.contents()).toEqual({ kept: 'kept' });
  await h.land(['a']);
  expect(h.contents()).toEqual({ kept: 'kept', first: '3', second: '2' });
});
