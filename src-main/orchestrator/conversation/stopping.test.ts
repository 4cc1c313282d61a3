import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { processes } from '../../common/testing/processes';
import { call, delegates, drive, harness, never, reportCount, runs, writes } from '../testing/harness';

const linux = process.platform === 'linux';
const one = [delegates([{ goal: 'a' }]), 'done'];

function processesWith(word) {
  return processes().filter(({ command }) => command.includes(word));
}

test('Stop ends children that stream, back off and queue, closes their connections, and does not wake the main agent', async () => {
  const h = await harness(
    {
      main: [
        delegates(
          ['streaming', 'backing off', 'queued'].map((goal) => ({ goal })),
          { background: true },
        ),
        'started',
        'welcome back',
      ],
      streaming: [writes('partial', 'p'), { text: 'so far', hold: never }],
      'backing off': async () => (
        await h.shown('streaming', 'so far'),
        await h.until(() => h.journal.all('main_ended').length),
        { status: 429, error: 'wait', headers: { 'retry-after': '30' } }
      ),
    },
    { settings: { delegation: { maxConcurrent: 2 } } },
  );
  await h.send();
  await h.until(() => h.run('backing off')?.retry);
  const sent = h.server.requests.length;
  await h.stop();
  await Promise.all(h.server.requests.map(({ closed }) => closed));

  expect(h.all().map(({ state, reason }) => [state, reason])).toEqual(
    Array(3).fill(['aborted', 'Stopped by the user.']),
  );
  expect(h.run('streaming')).toMatchObject({ summary: 'so far', landing: { state: 'pending' } });
  expect([h.server.requests.length, h.journal.all('main_started').length, h.read('partial')]).toEqual([sent, 1, null]);
  expect(h.conversation.info().status).toBe('review');
});

test.runIf(linux).each(['stop', 'quit', 'timeout'])(
  'a child that ignores TERM or calls setsid is gone before the run has ended: %s',
  async (how) => {
    const mark = `${process.pid}${how.length}${how.charCodeAt(0)}`;
    const command = `setsid sleep 1${mark} & (trap '' TERM HUP; exec sleep 2${mark}) & echo started-$((1+1)); wait`;
    const h = await harness({
      main: [delegates([{ goal: 'a', timeoutSeconds: how === 'timeout' ? 5 : 600 }]), 'done'],
      a: [runs(command)],
    });
    await h.send();
    await h.shown('a', 'started-2');
    await expect.poll(() => processesWith(mark).length).toBe(2);
    const left = h.until(() => h.run('a').state !== 'running' && processesWith(mark));
    if (how === 'stop') await h.stop();
    if (how === 'quit') await h.engine.close();
    expect(await left).toEqual([]);
    expect(h.run('a').state).toBe(how === 'timeout' ? 'timed_out' : 'aborted');
  },
);

test('after a Stop in the middle of tool calls, the next message is accepted and brings the reports', async () => {
  const calls = [...delegates([{ goal: 'a' }]).calls, ...writes('late', 'x').calls];
  const h = await harness({ main: [{ calls }, 'fine'], a: [{ hold: never }] });
  await h.send();
  await h.requested('a');
  await h.stop();
  await h.turn('carry on');
  expect(h.requestsOf('main')[1].results).toEqual(['Stopped by the user.', 'Stopped by the user.']);
  expect(reportCount(h.mainText(), h.run('a').id)).toBe(1);
  expect(h.read('late')).toBeNull();
});

test('nothing lands after a Stop that comes during the verify command', async () => {
  const h = await harness(
    { main: one, a: [writes('a', 'a'), 'ok'] },
    { settings: { landing: { verifyCommand: 'sleep 600' } } },
  );
  await h.send();
  await h.until(() => h.run('a')?.activity?.startsWith('verifying'));
  await h.stop();
  expect([h.read('a'), h.run('a')]).toMatchObject([
    null,
    { state: 'aborted', summary: 'ok', landing: { state: 'pending' } },
  ]);
});

test('stopping one subagent stops its children, and the others deliver', async () => {
  const finish = gate();
  const h = await harness(
    {
      main: [delegates([{ goal: 'p' }, { goal: 'b' }]), 'done'],
      p: [delegates([{ goal: 'child' }])],
      child: [{ hold: never }],
      b: [{ text: 'ok', hold: finish.promise }],
    },
    { settings: { delegation: { maxDepth: 2 } } },
  );
  await h.send();
  await h.requested('child');
  await h.command('run.stop', { runId: h.run('p').id });
  finish.open();
  await h.conversation.idle();
  expect(['p', 'child', 'b'].map((goal) => h.run(goal).state)).toEqual(['aborted', 'aborted', 'completed']);
});

test('a steering message reaches a run that was about to end, and one that is still queued', async () => {
  const finish = gate();
  const h = await harness(
    {
      main: [delegates([{ goal: 'a' }, { goal: 'b' }]), 'done'],
      a: [{ text: 'first', hold: finish.promise }, 'second'],
      b: ['ok'],
    },
    { settings: { delegation: { maxConcurrent: 1 } } },
  );
  await h.send();
  await h.requested('a');
  for (const goal of ['a', 'b']) await h.command('run.message', { runId: h.run(goal).id, text: 'also this' });
  finish.open();
  await h.conversation.idle();
  expect([h.requestsOf('a')[1].last.text, h.run('a').summary]).toEqual([
    'also this',
    'first\n\nAfter the follow-up “also this”:\n\nsecond',
  ]);
  expect(h.requestsOf('b')[0].messages.map(({ text }) => text)).toEqual(['b', 'also this']);
});

test('the parent can list, steer, wait for, resume and stop its runs', async () => {
  const control = (action, goal, message) => () =>
    call('subagent_control', { action, runId: goal && h.run(goal).id, message });
  const h = await harness({
    main: [
      delegates([{ goal: 'a' }, { goal: 'b' }], { background: true }),
      control('list'),
      control('steer', 'a', 'left'),
      control('stop', 'b'),
      control('wait', 'a'),
      control('resume', 'a', 'again'),
      'done',
    ],
    a: async (request) => (
      await h.requested('main', 4),
      request.last.text === 'a' ? 'start' : `heard ${request.last.text}`
    ),
    b: [{ hold: never }],
  });
  await h.turn();
  expect(h.requestsOf('main')[2].results[0]).toMatch(/running: a\n.*running: b/);
  expect(h.mainText()).toMatch(/heard left[^]*heard again/);
  expect([h.run('b').reason, reportCount(h.mainText(), h.run('b').id)]).toEqual(['Stopped by its parent.', 1]);
});

test('a quit keeps the work and the finished report, and the interrupted run resumes with its files', async () => {
  const h = await harness({
    main: [delegates([{ goal: 'slow' }, { goal: 'quick' }]), 'noted'],
    slow: [writes('a', 'kept'), ({ last }) => (last.text.includes('resumed') ? runs('cp a b') : { hold: never }), 'ok'],
    quick: ['quick summary'],
  });
  await h.send();
  await h.requested('slow', 1);
  await h.until(() => h.run('quick').state === 'completed');
  await h.engine.close();

  const engine = h.start();
  await engine.recover();
  const after = drive(engine, h.conversation.info().id);
  expect(after.run('slow')).toMatchObject({
    state: 'aborted',
    reason: expect.stringContaining('Interrupted'),
    landing: { state: 'pending' },
  });
  await after.resume('slow');
  expect(h.read('b')).toBe('kept');
  await after.turn('and?');
  expect(reportCount(h.mainText(), after.run('quick').id)).toBe(1);
});

test("a second process neither takes the first one's runs for dead nor writes into its conversation", async () => {
  const finish = gate();
  const h = await harness({ main: one, a: [writes('a', 'a'), { text: 'ok', hold: finish.promise }] });
  await h.send();
  await h.requested('a', 1);
  const second = h.start();
  await second.recover();
  const seen = drive(second, h.conversation.info().id);
  expect([second.hasAbandoned(), seen.run('a').state]).toEqual([false, 'running']);
  await expect(seen.send()).rejects.toThrow('Another Muster process');
  finish.open();
  await h.conversation.idle();
  second.refresh();
  expect([h.read('a'), seen.run('a').state]).toEqual(['a', 'completed']);
});
