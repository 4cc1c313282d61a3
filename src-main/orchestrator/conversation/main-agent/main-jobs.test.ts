import { expect, test, vi } from 'vitest';
import { stubborn } from '../../../../e2e/helpers/stubborn';
import { drive, harness, runs, textOf } from '../../testing/harness';

const UNTIL_GO = 'until [ -e go ]; do sleep 0.05; done';
const onLinux = test.skipIf(process.platform !== 'linux');
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

onLinux('a job is listed after its turn, and the main agent is told once that the user stopped it', async () => {
  const server = stubborn();
  const h = await harness({
    main: [runs(server.command, { background: true }), runs(UNTIL_GO, { background: true }), 'done'],
  });
  await h.turn();
  expect(h.engine.jobs()).toMatchObject([
    { id: '1', command: server.command, conversationId: h.conversation.info().id },
    { id: '2', command: UNTIL_GO },
  ]);
  await eventually(() => expect(server.alive()).toBe(3));
  await h.command('job.stop', { jobId: '1' });
  expect(server.alive()).toBe(0);
  expect(h.engine.jobs()).toMatchObject([{ id: '2' }]);

  const changed = new Promise((resolve) => h.engine.onChange(resolve));
  h.write({ go: '' });
  await changed;
  expect(h.engine.jobs()).toEqual([]);
  await h.turn();
  await h.turn();
  expect(h.mainText().match(/the user stopped your job \d/g)).toEqual(['the user stopped your job 1']);
});

onLinux.each(['run-it-yourself', 'hands-off'])('what a command leaves running can be stopped, in %s', async (mode) => {
  const server = stubborn();
  const start = `nohup sh -c 'while :; do sleep 0.01; done' >/dev/null 2>&1 &\n${server.command} &`;
  const h = await harness(
    { main: [runs('mkdir sub; cd sub'), runs(start), runs('sleep 0.1'), 'done', runs('pwd'), 'done'] },
    { settings: { mode } },
  );
  await h.turn();
  expect(h.engine.jobs()).toMatchObject([{ command: start, leftRunning: true }]);
  await eventually(() => expect(server.alive()).toBe(3));
  await h.command('job.stop', { jobId: h.engine.jobs()[0].id });
  expect([server.alive(), h.engine.jobs()]).toEqual([0, []]);
  await h.turn();
  expect(h.mainText()).toContain('the user stopped all that was left running in your shell by: nohup');
  expect(h.requestsOf('main').at(-1).results[0]).toMatch(/\/sub\n[^]*Exit code: 0/);
  expect(h.engine.jobs()).toEqual([]);
});

onLinux('what was left running leaves the list when it ends by itself', async () => {
  const h = await harness({ main: [runs(`(${UNTIL_GO}) &`), 'done'] });
  await h.turn();
  expect(h.engine.jobs()).toHaveLength(1);
  const changed = new Promise((resolve) => h.engine.onChange(resolve));
  h.write({ go: '' });
  await changed;
  expect(h.engine.jobs()).toEqual([]);
});

test('the main agent is told of the jobs that Stop ended, and of those that did not outlast Muster', async () => {
  const job = runs(UNTIL_GO, { background: true });
  const h = await harness({ main: [job, 'done', job, 'done'] });
  await h.turn();
  await h.stop();
  expect(h.engine.jobs()).toEqual([]);
  await h.turn();
  expect(h.mainText()).toContain('the user stopped your job 1');
  expect(h.mainText()).not.toContain('started anew');

  await h.engine.close();
  for (let launches = 0; launches < 2; launches++) {
    const engine = h.start();
    await drive(engine, h.conversation.info().id).turn();
    expect(textOf(h.server.requests.at(-1)).match(/jobs that you started earlier are gone/g)).toHaveLength(1);
    await engine.close();
  }
});
