import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { App, LaunchOptions } from '../../e2e/helpers/app.ts';
import { muster } from '../../e2e/helpers/command-line.ts';
import { expect, test } from '../../e2e/helpers/fixtures.ts';
import { answered, call, delegate, latestOf, openCard, play, shell } from '../../e2e/helpers/play.ts';
import { row } from '../../e2e/helpers/sidebar.ts';
import { stubborn } from '../../e2e/helpers/stubborn.ts';
import { processes } from '../../src-main/common/testing/processes.ts';
import { BEAT_SECONDS, LEASE_SECONDS } from '../../src-main/workspaces/remote/host.ts';
import { pathsIn, type Remote } from './remote.ts';

/** Many workspaces at once take this long at most, on a small machine that is busy with other tests. */
export const FOR_MANY = { timeout: 240_000 };

/** Returns the options of an app whose project may use only these machines, in this order. */
export function usingOnly(remotes: Remote[], settings: object = {}): Pick<LaunchOptions, 'env' | 'settings'> {
  return {
    env: Object.assign({}, ...remotes.map(({ env }) => env)),
    settings: ({ project }) => ({
      mode: 'run-it-yourself',
      machines: Object.fromEntries(remotes.map((remote) => [remote.name, remote.settings])),
      projects: { [project]: { machines: remotes.map(({ name }) => name) } },
      ...settings,
    }),
  };
}

/** Makes a command that waits until the test releases it. This process sees those of the sshd and of the pods. */
export function pause() {
  const seconds = randomInt(1_000_000, 9_000_000);
  const waiting = () => processes().filter(({ command }) => command === `sleep\0${seconds}\0`);
  return {
    command: `sleep ${seconds}`,
    waiting: () => waiting().length,
    release: () => waiting().forEach(({ pid }) => process.kill(pid, 'SIGKILL')),
  };
}

export function numbered(word: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${word}-${index + 1}`);
}

export async function listOn(remotes: Remote[], what: 'work' | 'everything'): Promise<string[]> {
  return (await Promise.all(remotes.map((remote) => remote[what]()))).flat();
}

/** Expects the runs to have left nothing while the app still runs, and the app to leave nothing when it quits. */
export async function expectNothingLeft(app: App, ...remotes: Remote[]): Promise<void> {
  const leased = () =>
    pathsIn(join(app.home, 'stores'))
      .flatMap((store) => pathsIn(join(store, 'slots')))
      .filter((slot) => existsSync(join(slot, 'lease')));
  await expect.poll(() => listOn(remotes, 'work'), { message: 'what runs left', timeout: 60_000 }).toEqual([]);
  await expect.poll(leased, { message: 'leased worktrees', timeout: 60_000 }).toEqual([]);
  await app.quit();
  await expect.poll(() => listOn(remotes, 'everything'), { message: 'what Muster left' }).toEqual([]);
  expect(pathsIn(join(app.home, 'machines')), 'notes of what to clear').toEqual([]);
}

/** Declares the tests that every kind of machine must pass. */
export function sharedScenes(current: () => Remote): void {
  test('a fan-out of 20 starts from uncommitted work, is verified there, and lands', async ({ launch }) => {
    const remote = current();
    const items = numbered('page', 20);
    const verifyCommand = `${remote.isHere} && grep -q Draft draft.txt`;
    const app = await launch({
      ...usingOnly([remote], { landing: { verifyCommand } }),
      script: play({
        'Write the site': [delegate({ goal: 'Fill {item}', forEach: items })],
        'Fill page': [
          ({ first }) => shell(`${remote.isHere} && cat README.md draft.txt > ${/page-\d+/.exec(first)![0]}.txt`),
        ],
      }),
    });
    app.write('README.md', 'Edited\n');
    app.write('draft.txt', 'Draft\n');
    const fanOut = (await app.panel('Subagents')).getByRole('region', { name: 'Fan-out of 20' });
    await app.send('Write the site');
    await expect(app.chat).toContainText('Done: Write the site', FOR_MANY);
    await expect(fanOut, latestOf(app, 'Write the site').results[0]).toContainText('20 completed');
    expect(items.map((item) => app.read(`${item}.txt`))).toEqual(items.map(() => 'Edited\nDraft\n'));

    for (const item of ['page-7', 'page-20']) {
      await app.button(`${item}: Completed`).click();
      await expect(app.card(item)).toContainText(
        new RegExp(`on ${remote.name}.*verify passed on ${remote.name}.*Landed`),
      );
    }
    await expectNothingLeft(app, remote);
  });

  test('Stop ends stubborn commands and background jobs', async ({ launch }) => {
    const remote = current();
    const [job, command] = [stubborn(), stubborn()];
    const app = await launch({
      ...usingOnly([remote]),
      script: play({
        'Serve twice': [delegate('Serve the shop', 'Serve the blog')],
        'Serve the': [call('terminal', { command: job.command, background: true }), shell(command.command)],
      }),
    });
    const alive = () => [job.alive(), command.alive()];
    await app.panel('Subagents');
    await app.send('Serve twice');
    await expect.poll(alive, FOR_MANY).toEqual([6, 6]);
    await app.button('Stop').click();
    for (const goal of ['Serve the shop', 'Serve the blog']) await expect(app.card(goal)).toContainText('Aborted');
    expect(alive()).toEqual([0, 0]);
    await expectNothingLeft(app, remote);
  });

  test('a command goes on while the connection is cut, and runs once', async ({ launch }) => {
    const remote = current();
    const middle = pause();
    const app = await launch({
      ...usingOnly([remote]),
      script: play({
        'Keep the ledger': [delegate('Add two lines')],
        'Add two lines': [shell(`echo one >> ledger.txt; ${middle.command}; echo two >> ledger.txt; cat ledger.txt`)],
      }),
    });
    await app.panel('Subagents');
    await app.send('Keep the ledger');
    await expect.poll(middle.waiting, FOR_MANY).toBe(1);
    const goOnline = await remote.goOffline();
    const card = app.card('Add two lines');
    await expect(card).toContainText(`Reconnecting to ${remote.name}`);
    expect(middle.waiting()).toBe(1);
    middle.release();
    await goOnline();

    await answered(app, 'Keep the ledger');
    await expect(card).toContainText(/Completed.*Landed/);
    expect(latestOf(app, 'Add two lines').results[0].match(/^(one|two)$/gm)).toEqual(['one', 'two']);
    expect(app.read('ledger.txt')).toBe('one\ntwo\n');
    await expectNothingLeft(app, remote);
  });

  test("the start after a kill clears what is left, keeps the work, and spares others' work", async ({ launch }) => {
    const remote = current();
    const [server, ofStranger, ofLiveMuster] = [stubborn(), pause(), pause()];
    const options = usingOnly([remote]);
    const app = await launch({
      ...options,
      script: play({
        'From the window': [delegate('Write and serve')],
        'Write and serve': [shell('echo Kept > kept.txt'), shell(server.command)],
        'From the shell': [delegate('Wait and write')],
        'Wait and write': [shell(`${ofLiveMuster.command}; echo Spared > spared.txt`)],
      }),
    });
    await app.send('From the window');
    await expect.poll(server.alive, FOR_MANY).toBe(3);
    const own = (await remote.everything()).filter((name) => /sessions\/\d|^(job|pod)\//.test(name));
    expect(own).not.toEqual([]);
    await remote.runAsStranger(ofStranger.command);
    const live = muster({ home: app.home, project: app.project, env: options.env }, 'run', 'From the shell');
    const others = () => [ofStranger.waiting(), ofLiveMuster.waiting()];
    await expect.poll(others, FOR_MANY).toEqual([1, 1]);

    // Until this time, the lease cannot be what has cleared the machine.
    const leaseEnd = Date.now() + (LEASE_SECONDS - BEAT_SECONDS) * 1000;
    await app.kill();
    expect(server.alive()).toBe(3);
    await app.start();
    const left = async () => [server.alive(), (await remote.everything()).filter((name) => own.includes(name))];
    await expect.poll(left, { timeout: Math.max(1, leaseEnd - Date.now()) }).toEqual([0, []]);

    await row(app, 'From the window').first().click();
    const card = await openCard(app, 'Write and serve');
    await expect(card).toContainText(/Aborted.*Interrupted.*Some of its work may not have come back/s);
    await app.button('Land', card).click();
    await expect.poll(() => app.read('kept.txt')).toBe('Kept\n');

    expect(others()).toEqual([1, 1]);
    ofLiveMuster.release();
    expect([(await live).code, app.read('spared.txt'), ofStranger.waiting()]).toEqual([0, 'Spared\n', 1]);
    ofStranger.release();
    await expectNothingLeft(app, remote);
  });
}
