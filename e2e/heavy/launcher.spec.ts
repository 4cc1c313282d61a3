import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '../helpers/fixtures.ts';

test.skip(process.platform === 'win32', 'A test cannot press Ctrl+C there.');

test('Ctrl+C on the command that opened the window has the app quit in order', async ({ prepare }) => {
  const app = await prepare({});
  const launcher = spawn(process.execPath, [resolve(import.meta.dirname, '../../bin/muster.js'), app.project], {
    env: { ...process.env, MUSTER_HOME: app.home },
    stdio: 'ignore',
  });
  const exited = once(launcher, 'exit');
  try {
    // The sandbox is probed, in a folder of the terminals, once the engine is up.
    await expect.poll(() => existsSync(join(app.home, 'terminals'))).toBe(true);
  } finally {
    launcher.kill('SIGINT');
  }
  // An app that had to be killed would give 130.
  expect(await exited).toEqual([0, null]);
});
