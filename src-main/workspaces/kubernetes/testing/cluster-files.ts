import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const IMAGE = 'localhost/busybox:1';
export const NAMESPACE = 'muster';
export const CNI_PLUGINS = '/usr/lib/cni';
const SANDBOX_IMAGE = 'localhost/pause:1';
const MANUAL = join(import.meta.dirname, '../../../../docs/kubernetes.md');

/** Returns the Role and its binding as the manual gives them, so that the tests have no right that it leaves out. */
export function documentedRights(): string {
  return /```yaml\n([^`]*kind: Role\n[^`]*)```/.exec(readFileSync(MANUAL, 'utf8'))![1]!;
}

export function kubeconfigText(folder: string, port: number, user: object): string {
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(folder, 'certificate.pem') };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace: NAMESPACE } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  });
}

/** Writes all that cluster.sh reads. `programs` gives the path of each program by its name. */
export function writeClusterFiles(
  folder: string,
  programs: Record<string, string>,
  tokens: { admin: string; user: string },
): void {
  const write = (name: string, content: string | object) =>
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  for (const name of ['bin', 'programs', 'logs', 'network', 'shared']) mkdirSync(join(folder, name));
  chmodSync(join(folder, 'shared'), 0o777);
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(folder, 'programs', name));
  copyFileSync(join(import.meta.dirname, 'cluster.sh'), join(folder, 'cluster.sh'));
  writeImage(join(folder, 'image'));

  write('rights.yaml', documentedRights());
  write('tokens.csv', `${tokens.admin},admin,1,system:masters\n${tokens.user},you@example.com,2\n`);
  write('inside.json', kubeconfigText(folder, 6443, { token: tokens.admin }));
  write('network/pods.conflist', {
    cniVersion: '1.0.0',
    name: 'pods',
    plugins: [{ type: 'bridge', bridge: 'pods', ipam: { type: 'host-local', subnet: '10.90.0.0/24' } }],
  });
  // The root of a user namespace may not use cgroups or AppArmor, and has a quota of only 200 keyrings.
  write(
    'containerd.toml',
    `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${SANDBOX_IMAGE}"
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
cni = { bin_dir = "${CNI_PLUGINS}", conf_dir = "${folder}/network" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { NoNewKeyring = true }
`,
  );
  write('kubelet.json', {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    authentication: { webhook: { enabled: false }, x509: { clientCAFile: join(folder, 'certificate.pem') } },
    authorization: { mode: 'AlwaysAllow' },
    featureGates: { KubeletInUserNamespace: true },
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    makeIPTablesUtilChains: false,
    failSwapOn: false,
    resolvConf: '',
    // A full disk must not evict the pods, or remove the image, which cannot be pulled again.
    evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
    imageGCHighThresholdPercent: 100,
  });
}

/** Writes an image that holds only this machine's BusyBox. It also serves as each pod's sandbox, which only sleeps. */
function writeImage(folder: string): void {
  const files = join(folder, 'files');
  for (const name of ['bin', 'etc', 'tmp']) mkdirSync(join(files, name), { recursive: true });
  chmodSync(join(files, 'tmp'), 0o1777);
  copyFileSync('/bin/busybox', join(files, 'bin/busybox'));
  for (const name of execFileSync('/bin/busybox', ['--list'], { encoding: 'utf8' }).trim().split('\n'))
    if (name !== 'busybox') symlinkSync('busybox', join(files, 'bin', name));
  const layer = execFileSync('tar', ['-c', '-C', files, '.'], { maxBuffer: Infinity });
  const config = {
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: { Env: ['PATH=/bin'], Cmd: ['sleep', '365d'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${createHash('sha256').update(layer).digest('hex')}`] },
  };
  const manifest = [{ Config: 'config.json', Layers: ['layer.tar'], RepoTags: [IMAGE, SANDBOX_IMAGE] }];
  writeFileSync(join(folder, 'layer.tar'), layer);
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
}
