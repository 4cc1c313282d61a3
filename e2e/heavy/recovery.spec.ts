import { readFileSync } from 'node:fs';
import { expect, test } from '../app.ts';
import { muster } from '../helpers/command-line.ts';
import { gate } from '../model-server/server.ts';
import {
  answered,
  delegate,
  endless,
  gitBytes,
  heard,
  latestOf,
  openCard,
  play,
  requestsOf,
  shell,
  turn,
  write,
} from '../play.ts';

test.skip(process.platform !== 'linux', 'The commands are for a POSIX shell, and a process is found in /proc.');

test('killed in mid-flight, the app keeps all work, resumes it, and delivers each report once', async ({ launch }) => {
  const app = await launch({
    settings: { mode: 'run-it-yourself' },
    script: play({
      'Do both': [delegate('Be quick', 'Be slow')],
      'Be quick': [write('quick.txt', 'Quick\n'), 'The quick one is ready.'],
      'Be slow': [
        shell('echo ran >> slow.txt; echo under-$((1 + 1))-way; sleep 600'),
        shell('echo resumed >> slow.txt'),
        'The slow one is ready.',
      ],
      'Anything else?': [],
    }),
  });
  const before = gitBytes(app);
  await app.send('Do both');
  await expect(await openCard(app, 'Be slow')).toContainText('under-2-way');
  await expect(app.card('Be quick')).toContainText(/Completed.*Landed/);

  await app.page.reload();
  await expect(await openCard(app, 'Be slow')).toContainText(/Running.*under-2-way/s);

  const asked = app.server.requests.length;
  await app.kill();
  await app.start();
  await app.panel('Subagents');
  const slow = app.card('Be slow');
  await expect(slow).toContainText(/Aborted.*Interrupted: Muster closed.*\+1/);
  await expect(app.card('Be quick')).toContainText(/Completed.*Landed/);
  await expect(app.button('Stop')).toBeHidden();
  expect(app.server.requests).toHaveLength(asked);
  expect(app.read('slow.txt')).toBeNull();

  await app.button('Resume', slow).click();
  await answered(app, 'Do both');
  expect(heard(latestOf(app, 'Be slow'))).toContain('it was not run again');
  expect([app.read('quick.txt'), app.read('slow.txt')]).toEqual(['Quick\n', 'ran\nresumed\n']);

  await turn(app, 'Anything else?');
  expect(heard(latestOf(app, 'Do both')).match(/The \w+ one is ready/g)).toEqual([
    'The quick one is ready',
    'The slow one is ready',
  ]);
  expect(gitBytes(app)).toEqual(before);
});

test('the window and `muster run` work side by side, and each knows when the other has died', async ({ launch }) => {
  const [forWindow, forShell] = [gate(), gate()];
  const app = await launch({
    settings: { mode: 'run-it-yourself' },
    script: play({
      'From the window': [delegate('Window job')],
      'Window job': [write('window.txt', 'Window\n'), { text: 'Written.', hold: forWindow.promise }],
      'From the shell': [delegate('Shell job')],
      'Shell job': [write('shell.txt', 'Shell\n'), { text: 'Written.', hold: forShell.promise }],
      'Doomed from the start': [delegate('Doomed job')],
      'Doomed job': [write('doomed.txt', 'Saved\n'), endless('Nearly there')],
    }),
  });
  const before = gitBytes(app);
  const reaches = (goal: string) => app.server.waitFor(({ first, step }) => first.startsWith(goal) && step === 1);
  const open = (title: string) => app.page.getByRole('navigation').getByRole('button', { name: title }).first().click();

  await app.send('From the window');
  await reaches('Window job');
  const run = muster(app, 'run', '--json', 'From the shell');
  await reaches('Shell job');
  await open('From the shell');
  await app.panel('Subagents');
  await expect(app.card('Shell job')).toContainText('Running');

  forShell.open();
  const { code, lines } = await run;
  expect([code, lines().at(-1).runs]).toMatchObject([0, [{ state: 'completed', landing: 'landed' }]]);
  await expect(app.card('Shell job')).toContainText(/Completed.*Landed/);

  const doomed = muster(app, 'run', '--json', 'Doomed from the start');
  const { closed } = await reaches('Doomed job');
  await open('Doomed from the start');
  await app.panel('Subagents');
  await expect(app.card('Doomed job')).toContainText('Running');
  // Killing the launcher would only act as Stop. The engine is its child.
  const children = readFileSync(`/proc/${doomed.child.pid}/task/${doomed.child.pid}/children`, 'utf8');
  process.kill(Number.parseInt(children, 10), 'SIGKILL');
  await Promise.all([closed, doomed]);
  await expect(app.card('Doomed job')).toContainText(/Aborted.*Interrupted/);
  await app.button('Land', app.card('Doomed job')).click();
  await expect(app.card('Doomed job')).toContainText('Landed');

  await open('From the window');
  await expect(app.card('Window job')).toContainText('Running');
  forWindow.open();
  await answered(app, 'From the window');
  expect(requestsOf(app, 'Window job')).toHaveLength(2);
  expect(['window', 'shell', 'doomed'].map((name) => app.read(`${name}.txt`))).toEqual([
    'Window\n',
    'Shell\n',
    'Saved\n',
  ]);
  expect(gitBytes(app)).toEqual(before);
});
