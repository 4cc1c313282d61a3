import { join } from 'node:path';
import { expect, test } from '../e2e/helpers/fixtures.ts';
import { answered, delegate, openCard, play, shell, turn } from '../e2e/helpers/play.ts';
import { stubborn } from '../e2e/helpers/stubborn.ts';
import { gate, type Script } from '../e2e/model-server/server.ts';
import { CAN_START_CLUSTER, type Cluster, startCluster } from '../src-main/workspaces/kubernetes/testing/cluster.ts';
import { startSshd } from '../src-main/workspaces/ssh/testing/sshd.ts';
import type { KubernetesSettings } from '../src-shared/settings/machines.ts';
import { inCluster, overSsh, pathsIn, type Remote } from './machines/remote.ts';
import { expectNothingLeft, FOR_MANY, listOn, pause, sharedScenes, usingOnly } from './machines/scenes.ts';

test.skip(!CAN_START_CLUSTER, 'Only root on Linux can start the cluster.');

let cluster: Cluster;
test.beforeAll(async () => void (cluster = await startCluster()));
test.afterAll(() => cluster?.[Symbol.asyncDispose]());

const TOO_LARGE = { pod: { resources: { requests: { cpu: '1000' } } } };

function addingNote(hold?: Promise<void>): Script {
  return play({ 'Add a note': [delegate('Write it')], 'Write it': [{ ...shell('echo Noted > note.txt'), hold }] });
}

function clusterWith(settings: Partial<KubernetesSettings>): Remote {
  return { ...inCluster(cluster), settings: { ...cluster.settings, ...settings } };
}

test.describe('in a cluster', () => sharedScenes(() => inCluster(cluster)));

test('a deleted pod is named on the card, and Resume goes on elsewhere with the earlier work', async ({ launch }) => {
  await using sshd = await startSshd();
  const [pods, box] = [inCluster(cluster), overSsh(sshd)];
  const middle = pause();
  const app = await launch({
    ...usingOnly([pods, box]),
    script: play({
      'Keep the ledger': [delegate('Add two lines')],
      'Add two lines': [
        shell(`${pods.isHere} && echo pod >> ledger.txt`),
        shell(middle.command),
        shell(`${box.isHere} && echo box >> ledger.txt`),
      ],
    }),
  });
  await app.panel('Subagents');
  await app.send('Keep the ledger');
  await expect.poll(middle.waiting, FOR_MANY).toBe(1);
  await cluster.kubectl('delete', 'pods', '--all', '--wait=false');
  const card = app.card('Add two lines');
  await expect(card).toContainText(/Failed.*The pod was deleted.*\+1/);
  await answered(app, 'Keep the ledger');
  expect(app.read('ledger.txt')).toBeNull();

  await app.settings('Project');
  await app.button('Move box up').click();
  await expect
    .poll(() => app.savedSettings().projects)
    .toMatchObject({ [app.project]: { machines: ['box', 'cluster'] } });
  await app.page.keyboard.press('Escape');
  await app.button('Resume', card).click();
  await expect(card).toContainText(/Completed.*Landed/);
  expect(app.read('ledger.txt')).toBe('pod\nbox\n');
  await expect(await openCard(app, 'Add two lines')).toContainText('cluster, then box');
  await expectNothingLeft(app, pods, box);
});

test('a pod that fits no node says why on the card, and Stop removes its Job', async ({ launch }) => {
  const pods = clusterWith(TOO_LARGE);
  const reply = gate();
  const app = await launch({ ...usingOnly([pods]), script: addingNote(reply.promise) });
  await app.send('Add a note');
  const card = await openCard(app, 'Write it');
  await expect(card).toContainText(/Waiting for a node: .*Insufficient cpu/);
  await expect(card.getByText('Waiting', { exact: true })).toBeVisible();
  // A real model is slower than the scheduler, so the cause must outlast the start of the first call.
  reply.open();
  await expect(card).toContainText(/Waiting for a node: .*Latest tool calls.*echo Noted/s);
  await app.button('Stop').click();
  await expect(card).toContainText('Aborted');
  await expectNothingLeft(app, pods);
});

test('an image that cannot be pulled fails the run, and the card names it', async ({ launch }) => {
  const pods = clusterWith({ image: 'localhost/absent:1' });
  const app = await launch({ ...usingOnly([pods]), script: addingNote() });
  await app.panel('Subagents');
  await turn(app, 'Add a note');
  await expect(app.card('Write it')).toContainText(/Failed.*The image localhost\/absent:1 cannot be pulled/);
  await expectNothingLeft(app, pods);
});

// This waits for the real lease, so one test covers the sshd, a running Job and a pending one.
test('within a minute of a kill, the lease has ended all processes and Jobs', async ({ launch }) => {
  await using sshd = await startSshd();
  const remotes = [
    { ...overSsh(sshd), settings: { ...sshd.settings, maxConcurrent: 1 } },
    clusterWith({ maxConcurrent: 1 }),
    { ...clusterWith(TOO_LARGE), name: 'full' },
  ];
  const server = stubborn();
  const app = await launch({
    ...usingOnly(remotes),
    script: play({
      'Serve everywhere': [delegate('Serve the shop', 'Serve the blog', 'Serve the wiki')],
      'Serve the': [shell(server.command)],
    }),
  });
  const panel = await app.panel('Subagents');
  await app.send('Serve everywhere');
  await expect.poll(server.alive, FOR_MANY).toBe(6);
  await expect(panel).toContainText('Waiting for a node');

  await app.kill();
  const left = async () => [server.alive(), await listOn(remotes.slice(0, 2), 'everything')];
  expect(await left()).toEqual([6, expect.arrayContaining([expect.stringMatching(/^job\//)])]);
  await expect.poll(left, { timeout: 60_000, intervals: [500] }).toEqual([0, []]);

  // Only a start can take back the worktrees on this computer.
  await app.start();
  await expect.poll(() => pathsIn(join(app.home, 'machines'))).toEqual([]);
  await expectNothingLeft(app, ...remotes);
});
