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
