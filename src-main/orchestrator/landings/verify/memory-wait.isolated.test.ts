import { expect, test, vi } from 'vitest';
import { delegates, harness, runs, writes } from '../../testing/harness';

/** Every command holds a gibibyte, and nothing is left for another. */
vi.mock('../../../terminals/load/machine', () => ({
  readMachine: async (pids: number[]) => ({
    memory: { total: 2 ** 33, available: 0 },
    cores: 2,
    allCores: 2,
    cpuMs: 0,
    shells: new Map(pids.map((pid) => [pid, { cpuMs: 0, bytes: 2 ** 30, runnable: 0 }])),
  }),
}));

async function behindBuild() {
  const h = await harness(
    {
      main: [
        delegates([{ goal: 'build' }], { background: true }),
        async () => {
          await h.shown('build', 'holding');
          return delegates([{ goal: 'a' }]);
        },
        'done',
      ],
      build: [runs('echo holding; command sleep 600'), 'ok'],
      a: [writes('a', 'a'), 'ok'],
    },
    { settings: { landing: { verifyCommand: 'command true' } } },
  );
  await h.send();
  await h.until(() => h.run('a')?.activity === 'Waiting for memory to verify: command true');
  return h;
}

test('a card says that its verify waits for memory, and then that it runs', async () => {
  const h = await behindBuild();
  await h.command('run.stop', { runId: h.run('build').id });
  await h.conversation.idle();
  const shown = h.journal.all('run_activity').filter(({ verifying }) => verifying);
  expect(shown.map(({ activity }) => activity.split(':')[0])).toEqual([
    'verifying',
    'Waiting for memory to verify',
    'verifying',
  ]);
  expect(h.read('a')).toBe('a');
});

test('Stop ends the wait of a verify, and keeps the work', async () => {
  const h = await behindBuild();
  await h.stop();
  expect(h.run('a')).toMatchObject({ activity: null, landing: { state: 'pending' } });
  expect(h.read('a')).toBeNull();
});
