import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';

const logPath = ({ home }: Pick<App, 'home'>) => join(home, 'logs', 'muster.log');
const logged = (app: App) => () => readFileSync(logPath(app), 'utf8');

test('errors that nothing caught are logged by their kind, without their words', async ({ launch }) => {
  const app = await launch();
  await app.electron.evaluate(({ dialog }) => {
    dialog.showErrorBox = () => {};
    void Promise.reject(new RangeError('the launch code'));
    setImmediate(() => {
      throw new TypeError('the launch code');
    });
  });
  await expect.poll(logged(app)).toContain('fault: RangeError');
  await expect.poll(logged(app)).toContain('an uncaught error: TypeError');
  expect(logged(app)()).not.toContain('launch code');
});

test('a crash of the page is logged', async ({ launch }) => {
  const app = await launch();
  await app.electron.evaluate(({ BrowserWindow }) => {
    process.kill(BrowserWindow.getAllWindows()[0].webContents.getOSProcessId(), 'SIGKILL');
  });
  await expect.poll(logged(app)).toContain("the page's process ended");
});

test('a slow command is logged by its name, without its request', async ({ launch }) => {
  const app = await launch();
  // The clock jumps while the command runs, so that the test need not wait.
  await app.electron.evaluate(({ clipboard }) => {
    const now = performance.now.bind(performance);
    clipboard.writeText = () => void (performance.now = () => now() + 5000);
  });
  await app.command('app.copy', { text: 'the launch code' });
  expect(logged(app)()).toContain('slow: the command app.copy');
  expect(logged(app)()).not.toContain('launch code');
});

test('the command line starts a log in its home', async ({ prepare }) => {
  const app = await prepare();
  const home = join(app.home, 'another');
  expect(await muster({ home, project: app.project }, 'agents')).toMatchObject({ code: 0, err: '' });
  expect(existsSync(logPath({ home }))).toBe(true);
});
