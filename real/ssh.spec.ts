import { muster } from '../e2e/helpers/command-line.ts';
import { expect, test } from '../e2e/helpers/fixtures.ts';
import { delegate, play, shell } from '../e2e/helpers/play.ts';
import { stubborn } from '../e2e/helpers/stubborn.ts';
import { CAN_START_SSHD, type Sshd, startSshd } from '../src-main/workspaces/ssh/testing/sshd.ts';
import { overSsh } from './machines/remote.ts';
import { expectNothingLeft, FOR_MANY, numbered, pause, sharedScenes, usingOnly } from './machines/scenes.ts';

test.skip(!CAN_START_SSHD, 'Only root on Linux can start the sshd.');

let sshd: Sshd;
test.beforeEach(async () => void (sshd = await startSshd()));
test.afterEach(() => sshd?.[Symbol.asyncDispose]());

test.describe('over SSH', () => sharedScenes(() => overSsh(sshd)));

test('50 runs work at once on an sshd with its default limits', async ({ launch }) => {
  const box = overSsh(sshd);
  const items = numbered('part', 50);
  const together = pause();
  const app = await launch({
    ...usingOnly([box]),
    script: play({
      'Build it all': [delegate({ goal: 'Make {item}', forEach: items })],
      'Make part': [({ first }) => shell(`${together.command}; id -un > ${/part-\d+/.exec(first)![0]}.txt`)],
    }),
  });
  const fanOut = (await app.panel('Subagents')).getByRole('region', { name: 'Fan-out of 50' });
  await app.send('Build it all');
  await expect.poll(together.waiting, FOR_MANY).toBe(50);
  await expect(fanOut).toContainText('50 running');
  together.release();
  await expect(app.chat).toContainText('Done: Build it all', FOR_MANY);
  await expect(fanOut).toContainText('50 completed');
  expect(items.map((item) => app.read(`${item}.txt`))).toEqual(items.map(() => 'worker\n'));
  await expectNothingLeft(app, box);
});

test('muster run exits by itself, and leaves nothing there', async ({ prepare }) => {
  const box = overSsh(sshd);
  const server = stubborn();
  const looked = pause();
  const app = await prepare({
    ...usingOnly([box], { landing: { verifyCommand: box.isHere } }),
    script: play({
      'Add a note': [delegate('Sign it')],
      'Sign it': [shell(`${server.command} &\n${looked.command}; id -un > note.txt`)],
    }),
  });
  const run = muster(app, 'run', '--json', 'Add a note');
  await expect.poll(() => [server.alive(), looked.waiting()], FOR_MANY).toEqual([3, 1]);
  looked.release();
  const { code, lines } = await run;
  expect([code, lines().at(-1).runs]).toMatchObject([0, [{ state: 'completed', landing: 'landed', machine: 'box' }]]);
  expect([app.read('note.txt'), server.alive()]).toEqual(['worker\n', 0]);
  await expectNothingLeft(app, box);
});
