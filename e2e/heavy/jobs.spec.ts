import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { muster } from '../helpers/command-line.ts';
import { doubleClick } from '../helpers/double-press.ts';
import { call, heard, play, shell } from '../play.ts';
import { stubborn } from '../stubborn.ts';

test.skip(process.platform !== 'linux', 'Processes are counted in /proc.');

test("the main agent's jobs show, and can be stopped, for as long as they run", async ({ launch }) => {
  const [server, left] = [stubborn(), stubborn()];
  const job = (command: string) => call('terminal', { command, background: true });
  const app = await launch({
    settings: { mode: 'run-it-yourself' },
    script: play({
      Serve: [job(server.command), job('until [ -e go ]; do sleep 0.1; done'), shell(`${left.command} &`)],
      Next: [],
    }),
  });
  const { page } = app;
  const jobs = page.getByRole('list', { name: 'Background jobs' }).getByRole('listitem');
  await app.send('Serve');
  await expect(app.chat).toContainText('Done: Serve');
  await expect.poll(() => [server.alive(), left.alive()]).toEqual([3, 3]);

  await page.reload();
  await expect(jobs).toHaveText([/^Job 1sh -c.*Running for \d+:\d\d$/, /^Job 2until/, /^Left running bysh -c/]);
  await expectAccessible(app);

  app.write('go', '');
  await expect(jobs).toHaveCount(2);
  await doubleClick(app, app.button('Stop job', jobs.first()), () => expect(jobs).toHaveCount(1));
  await expect(jobs).toHaveText([/^Left running/]);
  expect([server.alive(), left.alive()]).toEqual([0, 3]);

  await page.keyboard.press('ControlOrMeta+n');
  await expect(jobs).toHaveCount(0);
  await page.getByRole('button', { name: 'Serve Job running' }).click();
  await app.button('Stop').click();
  await expect(jobs).toHaveCount(0);
  await expect(app.button('Stop')).toBeHidden();
  expect(left.alive()).toBe(0);

  await app.send('Next');
  await expect(app.chat).toContainText('Done: Next');
  expect(heard(app.server.requests.at(-1)!)).toMatch(/user stopped your job 1[^]*user stopped all that was left/);

  expect(await muster(app, 'run', 'Serve')).toMatchObject({ code: 0, out: 'Done: Serve\n' });
  expect([server.alive(), left.alive()]).toEqual([0, 0]);
});
