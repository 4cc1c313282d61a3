import { CAN_START_CLUSTER, startCluster } from '../../src-main/workspaces/kubernetes/testing/cluster.ts';
import { CAN_START_SSHD, startSshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import type { Figure } from '../figures.ts';
import { LARGE_PROJECT } from '../large.ts';
import { Project } from '../project.ts';
import { SMALL_PROJECT } from '../speed.ts';
import { onCluster } from './kubernetes.ts';
import { overSsh } from './ssh.ts';

async function withFixture<Fixture extends AsyncDisposable>(
  name: string,
  start: (() => Promise<Fixture>) | false,
  measure: (fixture: Fixture) => Promise<Figure[]>,
): Promise<Figure[]> {
  const skip = (cause: string): null => {
    console.log(`  ${name} is skipped. ${cause}`);
    return null;
  };
  await using fixture = start
    ? await start().catch((error: Error) => skip(error.message))
    : skip('Only root can start its server.');
  return fixture ? await measure(fixture) : [];
}

/** The cluster starts only when the runs over SSH are done, because it keeps a processor busy. */
export async function otherMachines(repeats: number): Promise<Figure[]> {
  // Making a project blocks this process, and with it the relays, so both are made first.
  using small = new Project(SMALL_PROJECT);
  using large = new Project(LARGE_PROJECT);
  return [
    ...(await withFixture('SSH', CAN_START_SSHD && startSshd, (sshd) => overSsh(sshd, small, large, repeats))),
    ...(await withFixture('Kubernetes', CAN_START_CLUSTER && startCluster, (cluster) =>
      onCluster(cluster, small, large, repeats),
    )),
  ];
}
