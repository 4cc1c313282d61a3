import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fromCondaForge, fromDebian } from '../../../../real/projects/toolchains.ts';
import type { KubernetesSettings } from '../../../../src-shared/settings/machines.ts';
import type { Job, Pod } from '../objects.ts';
import { CNI_PLUGINS, IMAGE, kubeconfigText, NAMESPACE, writeClusterFiles } from './cluster-files.ts';
import { startRelay } from './relay.ts';

/** Only root can give a user namespace the range of users that pods need. */
export const CAN_START_CLUSTER = process.platform === 'linux' && process.getuid?.() === 0;

const CONDA_PACKAGES = {
  etcd: 'etcd=3.4',
  kubectl: 'kubernetes-client=1.34',
  kubelet: 'kubernetes-server=1.34',
  'kube-apiserver': 'kubernetes-server=1.34',
  'kube-controller-manager': 'kubernetes-server=1.34',
  'kube-scheduler': 'kubernetes-server=1.34',
};

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Installs what the machine lacks, and returns the path of each of conda-forge's programs. */
async function install(): Promise<Record<string, string>> {
  await fromDebian('containerd', 'runc', 'busybox-static', 'iproute2', 'socat', 'openssl');
  if (!existsSync(join(CNI_PLUGINS, 'bridge'))) await fromDebian('containernetworking-plugins');
  const programs: Record<string, string> = {};
  for (const [name, source] of Object.entries(CONDA_PACKAGES))
    programs[name] = join(await fromCondaForge(source, name), name);
  return programs;
}

/**
 * Starts a real Kubernetes of one node, in namespaces of its own and with no route out. Its API is reached through a
 * relay in this process, so do not block this process while something uses the cluster.
 */
export async function startCluster() {
  // Playwright may run on Node 20, which has no `AsyncDisposableStack`.
  const cleanUps: (() => unknown)[] = [];
  const end = async (): Promise<void> => {
    for (const cleanUp of cleanUps.splice(0).toReversed()) await cleanUp();
  };
  try {
    return { ...(await start((cleanUp) => cleanUps.push(cleanUp))), [Symbol.asyncDispose]: end };
  } catch (error) {
    await end();
    throw error;
  }
}

async function start(defer: (cleanUp: () => unknown) => void) {
  const programs = await install();
  // The cluster's user must be able to reach the folder, and a socket's path must be short, so TMPDIR will not do.
  const folder = mkdtempSync('/var/tmp/muster-cluster-');
  defer(() => rmSync(folder, { recursive: true, force: true }));
  const tokens = { admin: randomUUID(), user: randomUUID() };
  writeClusterFiles(folder, programs, tokens);

  // In a process group of its own, the script can still clean up after the test's whole group is killed.
  const keeper = spawn('sh', [join(folder, 'cluster.sh'), 'keep', folder], {
    detached: true,
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
  });
  let complaint = '';
  keeper.stderr.on('data', (text) => (complaint += text));
  const closed = once(keeper, 'close');
  defer(async () => {
    keeper.stdin.on('error', () => {}).end();
    await closed;
  });
  if (await Promise.race([once(keeper.stdout, 'data').then(() => false), closed]))
    throw new Error(`The test's cluster did not start: ${complaint}`);

  const relay = await startRelay(join(folder, 'api.sock'));
  defer(relay[Symbol.dispose]);
  const adminRelay = await startRelay(join(folder, 'api.sock'));
  defer(adminRelay[Symbol.dispose]);
  const [kubeconfig, adminKubeconfig] = [join(folder, 'user.json'), join(folder, 'admin.json')];
  writeFileSync(kubeconfig, kubeconfigText(folder, relay.port, { token: tokens.user }));
  writeFileSync(adminKubeconfig, kubeconfigText(folder, adminRelay.port, { token: tokens.admin }));

  const asAdmin = async (args: string[], input = '') => {
    const env = { KUBECONFIG: adminKubeconfig, HOME: folder };
    const running = promisify(execFile)(programs.kubectl!, args, { env, maxBuffer: Infinity });
    running.child.stdin!.on('error', () => {}).end(input);
    return (await running).stdout.trim();
  };
  const list = async <Item>(path: string): Promise<Item[]> => JSON.parse(await asAdmin(['get', '--raw', path])).items;
  const settings: KubernetesSettings = {
    kind: 'kubernetes',
    context: null,
    namespace: NAMESPACE,
    image: IMAGE,
    maxConcurrent: 100,
    pod: {},
  };
  return {
    /** This kubeconfig's user has only the rights that the manual lists. */
    kubeconfig,
    settings,
    /** A pod can mount this folder as a hostPath, by the same path. */
    hostFolder: join(folder, 'shared'),
    /** Runs kubectl as the administrator, in the user's namespace. `cut` and `refuse` do not affect it. */
    kubectl: (...args: string[]) => asAdmin(args),
    /** Gives kubectl an object as its input, as in `send(job, 'create', '-f', '-')`. */
    send: (object: object, ...args: string[]) => asAdmin(args, JSON.stringify(object)),
    jobs: () => list<Job>(`/apis/batch/v1/namespaces/${NAMESPACE}/jobs`),
    pods: () => list<Pod>(`/api/v1/namespaces/${NAMESPACE}/pods`),
    /** Returns how many bytes the user has sent to the cluster. */
    sent: relay.sent,
    /** Drops the user's open connections. */
    cut: relay.cut,
    /** Drops the user's connections, and refuses new ones until the result is disposed of. */
    refuse: () => relay.refuse(),
  };
}
