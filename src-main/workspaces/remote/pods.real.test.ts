import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { outputOf } from '../../terminals/testing/fixture';
import { CAN_START_CLUSTER, type Cluster, startCluster } from '../kubernetes/testing/cluster';
import { remoteProject, remoteSubject } from '../testing/remote-subject';
import { workspaceSuite } from '../testing/workspace-suite';
import { POD_CACHE } from './host';

describe.runIf(CAN_START_CLUSTER)('a workspace in a pod', () => {
  let cluster: Cluster;
  beforeAll(async () => void (cluster = await startCluster()), 600_000);
  beforeEach(() => void vi.stubEnv('KUBECONFIG', cluster.kubeconfig));
  afterAll(async () => {
    vi.unstubAllEnvs();
    await cluster?.[Symbol.asyncDispose]();
  });

  workspaceSuite(
    remoteSubject(() => cluster.settings),
    { confined: true },
  );

  /** Asks for a pod that fits no node, and resolves once the scheduler has said so. */
  async function pendingPod(patienceSeconds?: number) {
    const { machine } = remoteProject({ ...cluster.settings, pod: { nodeSelector: { pool: 'none' } } }, {});
    const { promise: isWaiting, resolve } = Promise.withResolvers<void>();
    const onWaiting = (cause: string) => cause.startsWith('Waiting for a node') && resolve();
    const request = {
      runId: null,
      deadlineSeconds: 60,
      patienceSeconds,
      onWaiting,
      signal: new AbortController().signal,
    };
    const outcome = machine.join(request).catch((error: unknown) => error);
    await Promise.race([isWaiting, outcome]);
    return { outcome };
  }
  const jobNames = async () => (await cluster.jobs()).map(({ metadata }) => metadata.name);

  test('is refused at once, with the cause, if the cluster will never accept the pod', async () => {
    const { open } = remoteProject({ ...cluster.settings, pod: { serviceAccountName: 'absent' } }, {});
    await expect(open()).rejects.toThrow(
      /refuses the pod.*serviceaccount "absent" not found.*Correct the pod template/,
    );
  });

  test('is given up after a time, where its own parent may be what it waits for', async () => {
    const { outcome } = await pendingPod(2);
    expect(await outcome).toMatchObject({
      message: expect.stringMatching(/No pod started within 2 seconds.*keeps its pod/),
    });
    await expect.poll(jobNames).toEqual([]);
  });

  test('is asked for again if its Job ended, while it waited, because this computer slept', async () => {
    await expect.poll(jobNames).toEqual([]);
    const { outcome } = await pendingPod();
    const [first] = await jobNames();
    const now = Date.now.bind(Date);
    using _clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 60_000);
    await cluster.kubectl('-n', cluster.settings.namespace, 'delete', 'job', first);
    await expect.poll(jobNames).toEqual([expect.not.stringMatching(first)]);
    // A Job that ends while Muster is awake was ended on purpose.
    await cluster.kubectl('-n', cluster.settings.namespace, 'delete', 'job', ...(await jobNames()));
    expect(await outcome).toMatchObject({ message: 'The pod was deleted.' });
  });

  test('is sent only the difference, when a volume keeps the files of an earlier pod', async () => {
    const pod = {
      volumes: [{ name: 'cache', hostPath: { path: cluster.hostFolder } }],
      volumeMounts: [{ name: 'cache', mountPath: POD_CACHE }],
    };
    const large = randomBytes(1_000_000).toString('hex');
    const project = remoteProject({ ...cluster.settings, pod }, { large, small: 'old\n' });
    async function usePod() {
      const before = cluster.sent();
      await using workspace = (await project.open()).workspace;
      const output = await outputOf(await workspace.terminal(), 'cat small; wc -c <large');
      return { output, sent: cluster.sent() - before };
    }

    const first = await usePod();
    writeFileSync(join(project.dir, 'small'), 'new\n');
    const second = await usePod();
    expect([first.output, second.output]).toEqual(['old\n2000000\n', 'new\n2000000\n']);
    expect(first.sent).toBeGreaterThan(1_000_000);
    expect(second.sent).toBeLessThan(50_000);
  });
});
