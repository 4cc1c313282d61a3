import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { CAN_START_CLUSTER, startCluster } from '../../workspaces/kubernetes/testing/cluster';
import { POD_CACHE } from '../../workspaces/remote/host';
import { CAN_START_SSHD, startSshd } from '../../workspaces/ssh/testing/sshd';
import { DEADLINES } from './checkup';
import { Doctor } from './doctor';
import { checkOf, faultsOf, patient } from './testing/patient';

const pathsIn = (dir: string) => readdirSync(dir, { recursive: true, encoding: 'utf8' }).toSorted();

describe.runIf(CAN_START_SSHD)('over SSH', () => {
  test('each machine is checked, one with no sandbox fails, and nothing is left on either', async () => {
    await using sound = await startSshd();
    await using bare = await startSshd({ sandbox: false });
    const { examine, set, expectNothingLeft } = await patient();
    set('machines', { sound: sound.settings, bare: bare.settings });
    const checkup = await examine();

    expect(faultsOf(checkup)).toEqual({ 'machine:bare': 'failed' });
    expect(checkOf(checkup, 'machine:sound').detail).toMatch(/sent the change back.+sandbox/i);
    expect(checkOf(checkup, 'machine:bare').cures).toEqual([expect.stringContaining('bubblewrap')]);
    for (const sshd of [sound, bare]) {
      expect(pathsIn(join(sshd.home, '.cache/muster'))).toEqual(['sessions']);
      await expect.poll(() => sshd.processes()).toEqual([]);
    }
    expectNothingLeft();
  });

  test('a test of a machine that does not answer can be stopped', async () => {
    await using sshd = await startSshd();
    const { door, set, expectNothingLeft } = await patient();
    set('machines', { box: sshd.settings });
    sshd.freeze();
    const testing = door.call('machines.test', { testId: 'one', machine: 'box' });
    await expect.poll(() => sshd.connections).toBe(1);
    await door.call('machines.stopTest', { testId: 'one' });

    expect(await testing).toMatchObject({ name: 'machine:box', state: 'untried' });
    expectNothingLeft();
  });
});

test.runIf(CAN_START_CLUSTER)(
  'a cluster passes, a pod that stays pending fails with its cause, and no Job is left',
  { timeout: 300_000 },
  async () => {
    await using cluster = await startCluster();
    const { engine, expectNothingLeft } = await patient();
    vi.stubEnv('KUBECONFIG', cluster.kubeconfig);
    const { settings } = cluster;
    const cached = {
      volumes: [{ name: 'cache', hostPath: { path: cluster.hostFolder } }],
      volumeMounts: [{ name: 'cache', mountPath: POD_CACHE }],
    };
    const sound = await engine.doctor.testMachine(
      'one',
      { name: 'pods', settings: { ...settings, pod: cached } },
      () => {},
    );
    expect(sound).toMatchObject({ state: 'passed', detail: expect.stringContaining('in a pod of its own') });
    expect(pathsIn(cluster.hostFolder)).toEqual([]);

    const told: string[] = [];
    const nowhere = { name: 'pods', settings: { ...settings, pod: { nodeSelector: { pool: 'none' } } } };
    const impatient = new Doctor(engine.services, { ...DEADLINES, machine: 12 });
    const check = await impatient.testMachine('two', nowhere, ({ detail }) => told.push(detail));
    expect(check).toMatchObject({ state: 'failed', detail: expect.stringMatching(/had not started.+for a node/) });
    expect(told).toContainEqual(expect.stringMatching(/^Waiting for a node/));
    await expect.poll(() => cluster.jobs()).toEqual([]);
    expectNothingLeft();
  },
);
