import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { doubleClick } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { call, heard, play, shell } from '../helpers/play.ts';
import { stubborn } from '../helpers/stubborn.ts';

test.skip(process.platform !== 'linux', 'Processes are counted in /proc.');

const settings = { mode: 'run-it-yourself' };
const jobsOf = ({ page }: App) => page.getByRole('list', { name: 'Background jobs' }).getByRole('listitem');

/** On "Serve" the main agent starts a server as a job, a job that waits for the file `go`, and leaves a server running. */
function scriptServers(app: App) {
  const [server, left] = [stubborn(), stubborn()];
  const job = (command: string) => call('terminal', { command, background: true });
  app.server.script = play({
    Serve: [job(server.command), job('until [ -e go ]; do sleep 0.1; done'), shell(`${left.command} &`)],
    Next: [],
  });
  return { server, left };
}

async function serve(app: App) {
  const { server, left } = scriptServers(app);
  await app.send('Serve');
  await expect(app.chat).toContainText('Done: Serve');
  await expect.poll(() => [server.alive(), left.alive()]).toEqual([3, 3]);
  return { server, left };
}

test("the main agent's jobs are listed for as long as they run, also after a reload", async ({ open }) => {
  const app = await open({ settings });
  const { page } = app;
  const jobs = jobsOf(app);
  await serve(app);
  await page.reload();
  await expect(jobs).toHaveText([/^Job 1sh -c.*Running for \d+:\d\d$/, /^Job 2until/, /^Left running bysh -c/]);
  await expectAccessible(app);

  app.write('go', '');
  await expect(jobs).toHaveCount(2);
});

test('Stop job ends one job, Stop ends the rest, and the main agent hears of both', async ({ open }) => {
  const app = await open({ settings });
  const jobs = jobsOf(app);
  const { server, left } = await serve(app);
  app.write('go', '');
  await expect(jobs).toHaveCount(2);
  await doubleClick(app, app.button('Stop job', jobs.first()), () => expect(jobs).toHaveCount(1));
  await expect(jobs).toHaveText([/^Left running/]);
  expect([server.alive(), left.alive()]).toEqual([0, 3]);

  await app.button('Stop').click();
  await expect(jobs).toHaveCount(0);
  await expect(app.button('Stop')).toBeHidden();
  expect(left.alive()).toBe(0);

  await app.send('Next');
  await expect(app.chat).toContainText('Done: Next');
  expect(heard(app.server.requests.at(-1)!)).toMatch(/user stopped your job 1[^]*user stopped all that was left/);
});

test('another conversation shows none of the jobs, and the sidebar leads back to them', async ({ open }) => {
  const app = await open({ settings });
  const { page } = app;
  const jobs = jobsOf(app);
  await serve(app);
  await page.keyboard.press('ControlOrMeta+n');
  await expect(jobs).toHaveCount(0);
  await page.getByRole('button', { name: 'Serve Job running' }).click();
  await expect(jobs).toHaveCount(3);
});

test('muster run ends its jobs when it ends', async ({ prepare }) => {
  const app = await prepare({ settings });
  const { server, left } = scriptServers(app);
  expect(await muster(app, 'run', 'Serve')).toMatchObject({ code: 0, out: 'Done: Serve\n' });
  expect([server.alive(), left.alive()]).toEqual([0, 0]);
});
