import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { inBackground, play, shell } from '../helpers/play.ts';
import { stubborn } from '../helpers/stubborn.ts';

test.skip(process.platform !== 'linux', 'Processes are counted in /proc.');

/** Has a subagent run a command in the sandbox, and the main agent one outside it. The result counts their processes. */
async function serveTwice(app: App): Promise<() => number[]> {
  const [child, main] = [stubborn(), stubborn()];
  app.server.script = play({
    'Serve twice': [inBackground('Serve as a child'), shell(main.command)],
    'Serve as a child': [shell(child.command)],
  });
  const alive = () => [child.alive(), main.alive()];
  await app.send('Serve twice');
  await expect.poll(alive).toEqual([3, 3]);
  return alive;
}

test('quitting leaves no process, in the sandbox or out of it', async ({ launch }) => {
  const app = await launch({ settings: { mode: 'hands-off' } });
  const alive = await serveTwice(app);
  await app.quit();
  expect(alive()).toEqual([0, 0]);
});

test('being killed leaves no process, in the sandbox or out of it', async ({ launch }) => {
  const app = await launch({ settings: { mode: 'hands-off' } });
  const alive = await serveTwice(app);
  await app.kill();
  await expect.poll(alive).toEqual([0, 0]);
});
