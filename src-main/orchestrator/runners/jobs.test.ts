import { expect, test } from 'vitest';
import { call, delegates, harness, runs, textOf } from '../testing/harness';

const job = (args) => call('terminal', args);

test('a background command outlasts a timeout in the lasting shell, and is read later with its exit code', async () => {
  const waits = runs('echo early; until [ -e go ]; do sleep 0.1; done; echo late; rm go; exit 3', { background: true });
  const h = await harness({
    main: [delegates([{ goal: 'a' }]), 'done'],
    a: [
      waits,
      runs('sleep 600', { timeoutSeconds: 0.2 }),
      runs('touch go'),
      job({ job: 1, timeoutSeconds: 50 }),
      job({ job: 1 }),
      'ok',
    ],
  });
  await h.turn();
  const results = h.requestsOf('a').map((request) => request.results[0]);
  expect(results[1]).toContain('job 1');
  expect(results[4]).toMatch(/early\nlate\n[^]*Exit code: 3/);
  expect(results[5]).toContain('no job 1');
  expect(h.run('a').evidence.commands.map(({ exitCode }) => exitCode)).toEqual([3, null, 0]);
});

test('a job that has died is told of once, with the next result of any tool, and is in the evidence', async () => {
  const hasDied = () => h.until(() => h.journal.all('job_ended').length > 0);
  const h = await harness({
    main: [delegates([{ goal: 'a' }]), 'done'],
    a: [
      runs('echo the port is taken; exit 7', { background: true }),
      () => hasDied().then(() => call('glob', { pattern: '*.md' })),
      runs('true'),
      'ok',
    ],
  });
  await h.turn();
  const [, , next, later] = h.requestsOf('a').map((request) => request.results[0]);
  expect(next).toMatch(/^readme.md\n\nJob 1 \(echo the port.*has died. Exit code 7.*\nthe port is taken$/);
  expect(later).toBe('Exit code: 0');
  expect(h.mainText()).toMatch(/exit 7`.*7/);
});

test('a command that outlives its timeout goes on as a job, if that was asked for', async () => {
  const slow = 'until [ -e ../go ]; do sleep 0.05; done; echo "late in ${PWD##*/}"';
  const h = await harness({
    main: [delegates([{ goal: 'a' }]), 'done'],
    a: [
      runs('mkdir sub; cd sub', { keepRunning: true }),
      runs(slow, { timeoutSeconds: 0.1, keepRunning: true }),
      runs('touch ../go'),
      job({ job: 1, timeoutSeconds: 50 }),
      'ok',
    ],
  });
  await h.turn();
  const [, quick, overrun, , read] = h.requestsOf('a').map((request) => request.results[0]);
  expect([quick, overrun, read]).toEqual([
    'Exit code: 0',
    expect.stringContaining('goes on as job 1'),
    'late in sub\nExit code: 0',
  ]);
  expect(h.run('a').evidence.commands[1]).toMatchObject({ command: slow, job: 1, exitCode: 0 });
});

test('a failure inside a pipe is in the result and in the report, with the whole command', async () => {
  const command = `sh -c 'echo ${'long '.repeat(30)}; exit 4' | tail -n 1`;
  const h = await harness({ main: [delegates([{ goal: 'a' }]), 'done'], a: [runs(command), 'All tests pass.'] });
  await h.turn();
  expect(h.requestsOf('a')[1].results[0]).toContain('earlier in a pipe exited with 4');
  expect(h.mainText().split(command)[1]).toMatch(/^`[^\n]*4/);
});

test.each(['the model', 'Stop'])('a job that never ends is ended by %s', async (who) => {
  const h = await harness({
    main: [
      runs('while :; do echo x >> beat; sleep 0.05; done', { background: true }),
      runs('until [ -e beat ]; do sleep 0.05; done'),
      job({ job: 1, timeoutSeconds: 0.1, stop: who === 'the model' }),
      'done',
      job({ job: 1 }),
      'done',
    ],
  });
  await h.turn();
  expect(h.requestsOf('main')[3].results[0]).toContain(who === 'Stop' ? 'still running' : 'Stopped');
  if (who === 'Stop') await h.stop();
  h.write({ beat: null });
  await h.turn();
  expect(h.requestsOf('main')[5].results[0]).toContain(who === 'Stop' ? 'Stopped' : 'no job 1');
  expect(h.read('beat')).toBeNull();
});

test('waiting on a quiet job is not taken for a loop', async () => {
  const polls = Array(6).fill(job({ job: 1, timeoutSeconds: 0.2 }));
  const h = await harness({
    main: [delegates([{ goal: 'a' }]), 'done'],
    a: [runs('sleep 600', { background: true }), ...polls, 'ok'],
  });
  await h.turn();
  expect(h.run('a')).toMatchObject({ state: 'completed', summary: 'ok' });
  expect(textOf(h.requestsOf('a').at(-1))).not.toContain('repeated');
});
