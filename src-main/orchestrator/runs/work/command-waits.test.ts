import { getPriority } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { delegates, harness, runs } from '../../testing/harness';

/** With this cap, what waits does not depend on the machine. */
const ONE_AT_A_TIME = { load: { wait: false, maxCommands: 1 } };
/** The queue takes `command` for a program that may be heavy. */
const HOLD = 'echo holding; command sleep 600';

/** Starts a subagent that holds the only place, and then one with the goal `b` that takes these steps. */
async function behindHolder(steps, { task = {}, settings = {}, before = (_h) => {} } = {}) {
  const h = await harness(
    {
      main: [
        delegates([{ goal: 'holder' }], { background: true }),
        async () => {
          await h.shown('holder', 'holding');
          before(h);
          return delegates([{ goal: 'b', ...task }]);
        },
        'done',
      ],
      holder: [runs(HOLD), 'ok'],
      b: steps,
    },
    { settings: { ...ONE_AT_A_TIME, ...settings } },
  );
  await h.send();
  await h.until(() => h.run('b')?.waiting);
  const release = async () => {
    await h.command('run.stop', { runId: h.run('holder').id });
    await h.conversation.idle();
  };
  return { ...h, release, results: () => h.requestsOf('b').flatMap(({ results }) => results.slice(0, 1)) };
}

test("a wait is logged, and is left out of the run's clock and the command's time-out", async () => {
  const h = await behindHolder([runs('ls'), runs('command echo built', { timeoutSeconds: 3 }), 'ok']);
  expect(h.run('b').waiting).toMatchObject({ cause: 'limit', command: 'command echo built' });
  // The wait has to outlast the time-out.
  await delay(2100);
  await h.release();
  expect(h.results()).toEqual(['readme.md\nExit code: 0', expect.stringMatching(/^built\n[^]*Exit code: 0$/)]);
  const { id, waiting, waitedMs, spans } = h.run('b');
  const { clockMs } = h.journal.all('run_ended').find(({ runId }) => runId === id);
  expect(waiting).toBeUndefined();
  expect(clockMs).toBeLessThan(spans[0].end - spans[0].start - waitedMs / 2);
});

test('the model hears that a job has started only once it has', async () => {
  const h = await behindHolder([runs('command sleep 600', { background: true }), 'ok']);
  expect(h.results()).toEqual([]);
  await h.release();
  expect(h.results()[0]).toContain('Started as job 1');
});

test('the set-up command waits too', async () => {
  const before = (h) => h.setProject('setupCommand', 'command echo ready > /tmp/set-up');
  const h = await behindHolder([runs('cat /tmp/set-up'), 'ok'], { before });
  expect(h.run('b').waiting.command).toContain('echo ready');
  await h.release();
  expect(h.results()).toEqual(['ready\nExit code: 0']);
});

test.each([false, true])('Stop ends a wait, and the command never runs (background: %s)', async (background) => {
  const h = await behindHolder([runs('command touch ran', { background }), 'ok']);
  await h.command('run.stop', { runId: h.run('b').id });
  await h.until(() => h.run('b').state === 'aborted');
  expect(h.run('b').waiting).toBeUndefined();
  expect(h.run('b').change?.files ?? []).toEqual([]);
  expect(h.run('holder').state).toBe('running');
});

test.runIf(process.platform === 'linux')(
  "a subagent's command gives way to the main agent's and to verify, for the cores and for memory",
  async () => {
    const ask = 'echo $(nice) $(cat /proc/self/oom_score_adj)';
    const h = await harness(
      { main: [runs(ask), delegates([{ goal: 'a' }]), 'done'], a: [runs(`touch a; ${ask}`), 'ok'] },
      { settings: { landing: { verifyCommand: ask } } },
    );
    await h.turn();
    const [own] = h.requestsOf('main')[1].results[0].split('\n');
    expect(own).toMatch(new RegExp(`^${getPriority()} `));
    expect(h.requestsOf('a')[1].results[0]).toMatch(/^5 500\n/);
    expect(h.run('a').landing.verification.output.split('\n')[0]).toBe(own);
  },
);
