import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { lines } from '../../worktrees/testing/world';
import { call, delegates, goalOf, harness, isMain, never, reportCount, runs, writes } from '../testing/harness';

const one = [delegates([{ goal: 'a' }]), 'done'];

test("a worker that is resumed ahead of its parent does not land in the user's folder", async () => {
  const resumed =
    (answer) =>
    ({ messages }) =>
      messages.some(({ text }) => text.includes('resumed')) ? answer : { hold: never };
  const h = await harness(
    {
      main: [delegates([{ goal: 'p', tools: ['write', 'delegation'] }]), 'done'],
      p: [delegates([{ goal: 'c' }]), 'ok'],
      c: [writes('c.txt', 'c'), resumed('ok')],
    },
    { settings: { mode: 'work-along', delegation: { maxDepth: 2, maxConcurrent: 1 } } },
  );
  await h.send();
  await h.requested('c', 1);
  await h.stop();
  await Promise.all([h.resume('c'), h.resume('p')]);
  expect([h.run('c').state, h.run('c').landing.state, h.read('c.txt')]).toEqual(['completed', 'pending', null]);
});

test('undone work stays undone when its run is asked a question, and waits for review when it does more', async () => {
  const h = await harness({
    main: one,
    a: [writes('a', 'a'), 'ok', call('read_file', { path: 'a' }), 'because', writes('b', 'b'), 'more'],
  });
  await h.turn();
  await h.undo('a');
  await h.message('a', 'why?');
  expect(h.run('a').landing.state).toBe('undone');
  await h.message('a', 'add b');
  expect([h.run('a').landing.state, h.read('a')]).toEqual(['pending', null]);
});

test('rights that the settings take away are gone at the next call', async () => {
  const changed = gate();
  const calls = [...runs('touch x').calls, ...writes('y', 'y').calls, ...delegates([{ goal: 'b' }]).calls];
  const h = await harness(
    { main: one, a: [{ calls, hold: changed.promise }, 'ok'] },
    { settings: { mode: 'work-along', delegation: { maxDepth: 2 } } },
  );
  h.setProject('subagentTerminal', true);
  await h.send();
  expect((await h.requested('a')).tools).toEqual(expect.arrayContaining(['terminal', 'write_file', 'subagent']));
  h.setProject('subagentTerminal', false);
  h.set('delegation', { maxDepth: 1, toolsets: ['read', 'terminal', 'delegation'] });
  changed.open();
  await h.conversation.idle();
  expect(h.requestsOf('a')[1].results).toEqual(Array(3).fill(expect.stringContaining('Refused')));
});

test('a Stop keeps a conflict that is half resolved, and the main agent cannot slip work into it', async () => {
  const both = (line) => ({ f: lines({ 5: line }), g: lines({ 5: line }) });
  const edits = { calls: Object.entries(both('agent')).flatMap(([path, text]) => writes(path, text).calls) };
  const onceResumed = ({ last }) =>
    last.text.includes('resumed') ? writes('g', lines({ 5: 'both' })) : { hold: never };
  const h = await harness(
    {
      main: [delegates([{ goal: 'a', tools: ['write'] }]), 'done'],
      a: [edits, 'ok', writes('f', lines({ 5: 'both' })), onceResumed, 'resolved'],
    },
    { files: both('old'), settings: { mode: 'work-along' } },
  );
  await h.turn();
  h.write(both('user'));
  const landing = h.land(['a']);
  await h.requested('a', 3);
  expect(() => h.conversation.steering.send(h.run('a').id, 'parent', 'also do this')).toThrow('mending its landing');
  await h.stop();
  await landing;
  expect([h.run('a').landing.state, h.contents()]).toEqual(['conflict', both('user')]);
  await h.resume('a');
  await h.land(['a']);
  expect(h.contents()).toEqual(both('both'));
});

function attempts(attempt, judge) {
  const names = ['x', 'y'];
  return (request) => {
    if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'try', attempts: 2 }]);
    if (goalOf(request) !== 'try') return judge();
    return request.step ? attempt(request) : writes(names.shift(), 'mine');
  };
}

test('an attempt that the user lands while the judge thinks is the only one that lands', async () => {
  const picked = gate();
  const h = await harness(
    attempts(
      () => 'ok',
      async () => (
        await picked.promise,
        JSON.stringify({
          ranking: h
            .all()
            .slice(0, 2)
            .map(({ id }) => id),
        })
      ),
    ),
  );
  await h.send();
  await h.server.waitFor((request) => goalOf(request).startsWith('Rank'));
  await h.command('landing.land', { runIds: [h.all()[1].id] });
  picked.open();
  await h.conversation.idle();
  expect(h.all().slice(0, 2)).toMatchObject([
    { landing: { state: 'discarded' } },
    { rank: 1, landing: { state: 'landed' } },
  ]);
  expect(Object.keys(h.contents())).toHaveLength(2);
});

test('attempts that are resumed after a Stop are judged, and one lands', async () => {
  const attempt = ({ last }) => (last.text.includes('resumed') ? 'ok' : { hold: never });
  const h = await harness(
    attempts(attempt, () =>
      JSON.stringify({
        ranking: h
          .all()
          .slice(0, 2)
          .map(({ id }) => id),
      }),
    ),
  );
  await h.send();
  await h.server.waitFor(() => h.requestsOf('try').length === 4);
  await h.stop();
  await h.finish('run.resume', { runIds: h.all().map(({ id }) => id) });
  expect(h.all().map(({ landing }) => landing.state)).toEqual(['landed', 'discarded', 'none']);
});

test("resending a message that came while subagents ran keeps the earlier turn's reports", async () => {
  const finish = gate();
  const h = await harness({ main: one, a: [{ text: 'found it', hold: finish.promise }] });
  await h.send();
  await h.requested('a');
  await h.send('meanwhile');
  await h.requested('main', 1);
  finish.open();
  await h.conversation.idle();
  await h.turn('reworded', { replaces: h.journal.all('turn_started')[1].turnId });
  expect(reportCount(h.mainText(), h.run('a').id)).toBe(1);
  expect(h.mainText()).not.toMatch(/meanwhile|Interrupted/);
});
