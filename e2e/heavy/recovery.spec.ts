import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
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
} from '../helpers/play.ts';
import { row } from '../helpers/sidebar.ts';
import { type Answer, gate } from '../model-server/server.ts';

test.skip(process.platform !== 'linux', 'The commands are for a POSIX shell, and a process is found in /proc.');

test.describe('with one subagent done and one in the middle of a command', () => {
  const project = {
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
  };

  async function start(app: App): Promise<void> {
    await app.send('Do both');
    await expect(await openCard(app, 'Be slow')).toContainText('under-2-way');
    await expect(app.card('Be quick')).toContainText(/Completed.*Landed/);
  }

  test("a reload shows the command's output so far", async ({ launch }) => {
    const app = await launch(project);
    await start(app);
    await app.page.reload();
    await expect(await openCard(app, 'Be slow')).toContainText(/Running.*under-2-way/s);
  });

  test('a killed app keeps all work, resumes it, and delivers each report once', async ({ launch }) => {
    const app = await launch(project);
    const before = gitBytes(app);
    await start(app);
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
});

test('after a crash one Resume takes up the batch, on the model that is set now', async ({ launch }) => {
  const tools = ['read', 'write'];
  let crashed = false;
  const finish = () => (crashed ? 'Ready.' : endless('Working'));
  const app = await launch({
    settings: { mode: 'run-it-yourself' },
    script: play({
      'Do all': [
        delegate(
          { goal: 'Lay the base', id: 'base', tools },
          { goal: 'Build on it', after: ['base'], tools },
          { goal: 'Work beside it', tools },
        ),
      ],
      'Lay the base': [write('base.txt', 'Base\n'), finish],
      'Build on it': [write('top.txt', 'Top\n')],
      'Work beside it': [finish],
    }),
  });
  await app.send('Do all');
  await app.server.waitFor(() => requestsOf(app, 'Lay the base').length === 2);
  await app.kill();
  crashed = true;
  const path = join(app.home, 'settings.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), model: 'local/newer' }));
  await app.start();
  await app.panel('Subagents');
  await expect(app.button('Resume all')).toBeVisible();
  await app.button('Resume', app.card('Work beside it')).click();
  await answered(app, 'Do all');
  expect([app.read('base.txt'), app.read('top.txt')]).toEqual(['Base\n', 'Top\n']);
  expect(requestsOf(app, 'Build on it').map((request) => [request.model, heard(request).includes('Ready.')])).toEqual(
    Array(2).fill(['newer', true]),
  );
  await expect(await openCard(app, 'Lay the base')).toContainText('resumed on local/newer in place of local/scripted');
});

test.describe('while the window has a subagent at work, it shows a `muster run`', () => {
  const settings = { mode: 'run-it-yourself' };
  const reachesSummary = (app: App, goal: string) =>
    app.server.waitFor(({ first, step }) => first.startsWith(goal) && step === 1);

  async function show(app: App, title: string): Promise<void> {
    await row(app, title).first().click();
    await app.panel('Subagents');
  }

  /** Starts a subagent in the window, and then one on the command line, whose summary is `summary`. */
  async function startBoth(app: App, summary: Answer) {
    const forWindow = gate();
    app.server.script = play({
      'From the window': [delegate('Window job')],
      'Window job': [write('window.txt', 'Window\n'), { text: 'Written.', hold: forWindow.promise }],
      'From the shell': [delegate('Shell job')],
      'Shell job': [write('shell.txt', 'Shell\n'), summary],
    });
    await app.send('From the window');
    await reachesSummary(app, 'Window job');
    const run = muster(app, 'run', '--json', 'From the shell');
    const { closed } = await reachesSummary(app, 'Shell job');
    await show(app, 'From the shell');
    await expect(app.card('Shell job')).toContainText('Running');

    async function expectWindowUndisturbed(): Promise<void> {
      await show(app, 'From the window');
      await expect(app.card('Window job')).toContainText('Running');
      forWindow.open();
      await answered(app, 'From the window');
      expect(requestsOf(app, 'Window job')).toHaveLength(2);
      expect([app.read('window.txt'), app.read('shell.txt')]).toEqual(['Window\n', 'Shell\n']);
    }
    return { run, closed, expectWindowUndisturbed };
  }

  test('that works beside it and lands', async ({ open }) => {
    const app = await open({ settings });
    const forShell = gate();
    const { run, expectWindowUndisturbed } = await startBoth(app, { text: 'Written.', hold: forShell.promise });
    forShell.open();
    const { code, lines } = await run;
    expect([code, lines().at(-1).runs]).toMatchObject([0, [{ state: 'completed', landing: 'landed' }]]);
    await expect(app.card('Shell job')).toContainText(/Completed.*Landed/);
    await expectWindowUndisturbed();
  });

  test('that has died, whose work can still land', async ({ open }) => {
    const app = await open({ settings });
    const { run, closed, expectWindowUndisturbed } = await startBoth(app, endless('Nearly there'));
    // Killing the launcher would only act as Stop. The engine is its child.
    const children = readFileSync(`/proc/${run.child.pid}/task/${run.child.pid}/children`, 'utf8');
    process.kill(Number.parseInt(children, 10), 'SIGKILL');
    await Promise.all([closed, run]);
    await expect(app.card('Shell job')).toContainText(/Aborted.*Interrupted/);
    await app.button('Land', app.card('Shell job')).click();
    await expect(app.card('Shell job')).toContainText('Landed');
    await expectWindowUndisturbed();
  });
});
