import { spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import type { KubernetesSettings } from '../../../src-shared/settings/machines';
import { type Host, LEASE_SECONDS, POD_ROOT, sessionFolder } from '../remote/host';
import { openPods } from './open-pods';
import type { PodRequest } from './pods';
import { CAN_START_CLUSTER, type Cluster, startCluster } from './testing/cluster';

const NEVER = new AbortController().signal;
const SESSION = sessionFolder(POD_ROOT, '1');
const NO_NODE = { nodeSelector: { pool: 'none' } };

let cluster: Cluster;

/** Waits for up to a minute. `expect.poll` would lose track of its test among concurrent ones. */
const eventually = (check: () => unknown) => vi.waitFor(check, { interval: 300, timeout: 60_000 });

/** Opens the cluster as a new owner, so that tests do not see each other's Jobs. */
function open(settings: Partial<KubernetesSettings> = {}, owner: string = randomUUID()) {
  const pods = openPods({ ...cluster.settings, ...settings }, owner);
  const causes: string[] = [];
  const objects = async () =>
    [...(await cluster.jobs()), ...(await cluster.pods())].filter((o) => o.metadata.labels?.['muster/owner'] === owner);
  return {
    ...pods,
    owner,
    objects,
    start: (request: Partial<PodRequest> = {}) =>
      pods.start({
        sessionId: '1',
        runId: 'run-1',
        deadlineSeconds: 600,
        onWaiting: (cause) => causes.push(cause),
        signal: NEVER,
        ...request,
      }),
    waitsFor: (cause: RegExp) => eventually(() => expect(causes.at(-1) ?? '').toMatch(cause)),
    job: async () => (await cluster.jobs()).find(({ metadata }) => metadata.labels?.['muster/owner'] === owner),
    podName: async () => (await objects()).at(-1)!.metadata.name,
    leavesNothing: () => eventually(async () => expect(await objects()).toEqual([])),
  };
}

async function run(host: Host, line: string): Promise<string> {
  using link = await host.connect(NEVER);
  link.input.end(`${line}\n`);
  return await text(link.output);
}

const problem = (message: RegExp) => ({ fix: 'machines', message: expect.stringMatching(message) });

/** Points KUBECONFIG at a changed copy of the user's file. */
function editKubeconfig(change: (config: { users: { user: object }[] }, token: string) => void): void {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  change(config, config.users[0].user.token);
  writeFileSync(`${cluster.kubeconfig}.edited`, JSON.stringify(config));
  vi.stubEnv('KUBECONFIG', `${cluster.kubeconfig}.edited`);
}

describe.skipIf(!CAN_START_CLUSTER)('a real cluster, with the least rights', () => {
  beforeAll(async () => {
    cluster = await startCluster();
    vi.stubEnv('KUBECONFIG', cluster.kubeconfig);
  }, 600_000);
  afterAll(async () => {
    vi.unstubAllEnvs();
    await cluster?.[Symbol.asyncDispose]();
  });

  describe('tests that change the whole cluster', () => {
    test('a link that is cut ends, and the next one and the watch find the same pod', async () => {
      await using pods = open();
      const host = await pods.start();
      const link = await host.connect(NEVER);
      link.input.write(`echo kept > ${POD_ROOT}/note; echo done; cat\n`);
      await once(link.output, 'data');
      cluster.cut();
      expect(await link.ended).toBe('The connection to the pod was lost.');
      link.input.write('too late');
      expect(await run(host, `cat ${POD_ROOT}/note`)).toBe('kept\n');

      {
        using _outage = cluster.refuse();
        await expect(host.connect(NEVER)).rejects.toMatchObject(problem(/A shell cannot be started/));
        await expect(pods.requireUsable(NEVER)).rejects.toMatchObject(problem(/cannot be reached/));
        await cluster.kubectl('delete', 'pod', await pods.podName());
      }
      expect(await host.gone).toMatch(/deleted/);
      using _outage = cluster.refuse();
      await host[Symbol.asyncDispose]();
    });

    test('a pod waits for quota, and starts when there is room', async () => {
      await cluster.kubectl('create', 'quota', 'small', '--hard=pods=0');
      await cluster.kubectl('wait', 'quota/small', '--for=jsonpath={.status.hard.pods}=0');
      await using pods = open();
      const starting = pods.start();
      await pods.waitsFor(/^Waiting for quota: small, requested: pods=1/).finally(() => {
        return cluster.kubectl('delete', 'quota', 'small');
      });
      expect(await run(await starting, 'echo here')).toBe('here\n');
    });

    test('missing rights, and a missing namespace, are named', async () => {
      const verbs = '--verb=create,list,watch,delete';
      await cluster.kubectl('create', 'namespace', 'other');
      await cluster.kubectl('-n', 'other', 'create', 'role', 'few', verbs, '--resource=jobs,pods,pods/exec,events');
      await cluster.kubectl('-n', 'other', 'create', 'rolebinding', 'few', '--role=few', '--user=you@example.com');
      await using few = open({ namespace: 'other' });
      await expect
        .poll(() => few.requireUsable(NEVER).catch(String))
        .toContain('you lack the right to: patch jobs, get pods/exec. Ask');
      await using absent = open({ namespace: 'absent' });
      await expect(absent.requireUsable(NEVER)).rejects.toMatchObject(problem(/Check that the namespace exists/));
    });

    test('refused credentials are named, and a plugin that is put in the kubeconfig then works', async () => {
      using _restore = { [Symbol.dispose]: () => void vi.stubEnv('KUBECONFIG', cluster.kubeconfig) };
      await using pods = open();
      editKubeconfig((config) => (config.users[0]!.user = { token: 'old' }));
      await expect(pods.requireUsable(NEVER)).rejects.toMatchObject(problem(/may have expired/));
      editKubeconfig((config, token) => {
        const args = ['-c', `echo '{"status":{"token":"${token}"}}'`];
        config.users[0]!.user = { exec: { command: 'sh', args } };
      });
      await pods.requireUsable(NEVER);
    });
  });

  describe.concurrent('tests that share it', () => {
    test('a killed owner loses its Jobs within a minute, while a live one keeps its own', async () => {
      const outDir = join(cluster.hostFolder, 'owner');
      await build({
        configFile: false,
        logLevel: 'error',
        ssr: { noExternal: true },
        build: {
          ssr: join(import.meta.dirname, 'testing/owner.ts'),
          outDir,
          rolldownOptions: { external: ['electron'], output: { entryFileNames: 'owner.mjs' } },
        },
      });
      await using waiting = open({ pod: NO_NODE });
      await using running = open();
      const stop = new AbortController();
      const outcome = waiting.start({ signal: stop.signal }).catch((error: unknown) => error);
      const host = await running.start();
      await run(host, `mkdir -p ${SESSION}`);

      const args = [join(outDir, 'owner.mjs'), JSON.stringify(cluster.settings)];
      const owner = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
      using _owner = { [Symbol.dispose]: () => void owner.kill('SIGKILL') };
      await once(owner.stdout, 'data');
      await using killed = open({}, 'killed');
      expect(await killed.objects()).toHaveLength(4);
      owner.kill('SIGKILL');
      await killed.leavesNothing();

      expect(await run(host, 'echo alive')).toBe('alive\n');
      expect((await waiting.job())?.spec?.activeDeadlineSeconds).toBeGreaterThan(LEASE_SECONDS);
      stop.abort('stopped');
      expect(await outcome).toBe('stopped');
    }, 120_000);

    test('a link carries binary data both ways, and disposal leaves nothing', async () => {
      await using pods = open();
      await pods.requireUsable(NEVER);
      const host = await pods.start();
      const data = randomBytes(5_000_000);
      using link = await host.connect(NEVER);
      link.input.write('cat; echo complaint >&2; exit 3\n');
      link.input.end(data);
      expect((await buffer(link.output)).equals(data)).toBe(true);
      expect(await link.ended).toBe('The shell in the pod ended with exit code 3: complaint');
      await host[Symbol.asyncDispose]();
      expect(await pods.job()).toBeUndefined();
      await pods.leavesNothing();
    });

    test('an ordinary user on a read-only system has no token, no zombies, and a pod that ends with the session', async () => {
      await using pods = open({
        pod: {
          securityContext: { runAsUser: 1000, readOnlyRootFilesystem: true },
          volumes: [{ name: 'cache', hostPath: { path: cluster.hostFolder } }],
          volumeMounts: [{ name: 'cache', mountPath: '/muster-cache' }],
        },
      });
      const host = await pods.start();
      const line = `mkdir -p ${SESSION}; id -u > /muster-cache/user; touch /tmp/a 2>&1; ls /var/run/secrets 2>&1`;
      expect(await run(host, line)).toMatch(/Read-only file system\n.*No such file/);
      expect(readFileSync(join(cluster.hostFolder, 'user'), 'utf8')).toBe('1000\n');
      const orphan = (await run(host, "sh -c 'sleep 2 & echo $!'")).trim();
      await eventually(async () => expect(await run(host, `test -e /proc/${orphan} || echo reaped`)).toBe('reaped\n'));
      await run(host, `rmdir ${SESSION}`);
      expect(await host.gone).toBe("The pod's container ended with exit code 0.");
    });

    test('a deleted pod is told as that', async () => {
      await using pods = open();
      const host = await pods.start();
      await cluster.kubectl('delete', 'pod', await pods.podName(), '--wait=false');
      expect(await host.gone).toBe('The pod was deleted.');
      await expect(host.connect(NEVER)).rejects.toMatchObject(problem(/deleted/));
    });

    test('an evicted pod is told as that', async () => {
      await using pods = open();
      const host = await pods.start();
      const name = await pods.podName();
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
      await cluster.send(eviction, 'create', '--raw', `/api/v1/namespaces/muster/pods/${name}/eviction`, '-f', '-');
      expect(await host.gone).toBe('The pod was evicted: Eviction API: evicting.');
    });

    test('a pod that outlasts its deadline is told as that', async () => {
      await using pods = open();
      const host = await pods.start({ deadlineSeconds: 2 });
      expect(await host.gone).toMatch(/deadline passed/);
    });

    test('a pod that fits no node says why, and an abort then leaves no Job', async () => {
      await using pods = open({ pod: { resources: { requests: { cpu: '1000' } } } });
      const stop = new AbortController();
      const starting = pods.start({ signal: stop.signal });
      await pods.waitsFor(/^Waiting for a node: 0\/1 nodes are available: 1 Insufficient cpu$/);
      stop.abort('stopped');
      await expect(starting).rejects.toBe('stopped');
      expect(await pods.job()).toBeUndefined();
      await pods.leavesNothing();
    });

    test('an abort while the Job is being made leaves no Job', async () => {
      await using pods = open({ pod: NO_NODE });
      await pods.requireUsable(NEVER);
      const starts = [0, 1, 2, 4, 8, 16, 32].map((ms) => pods.start({ signal: AbortSignal.timeout(ms) }));
      for (const result of await Promise.allSettled(starts))
        expect(result).toMatchObject({ reason: { name: 'TimeoutError' } });
      expect(await pods.job()).toBeUndefined();
    });

    test('a Job that a queue suspends waits, and starts when it is admitted', async () => {
      await using pods = open({
        pod: {
          volumes: [{ name: 'late', configMap: { name: 'late' } }],
          volumeMounts: [{ name: 'late', mountPath: '/late' }],
        },
      });
      const starting = pods.start();
      await pods.waitsFor(/^Waiting for a volume: .*configmap "late" not found/);
      const { name } = (await pods.job())!.metadata;
      const suspend = (value: boolean) => cluster.kubectl('patch', 'job', name, '-p', `{"spec":{"suspend":${value}}}`);
      await suspend(true);
      await pods.waitsFor(/queue/);
      await eventually(async () => expect(await pods.objects()).toHaveLength(1));
      await cluster.kubectl('create', 'configmap', 'late');
      await suspend(false);
      expect(await run(await starting, 'echo here')).toBe('here\n');
    });

    test.for([
      [
        'an image that cannot be pulled',
        { image: 'localhost/absent:1' },
        /^The image localhost\/absent:1 cannot be pulled/,
      ],
      ['an image with no sh', { pod: { env: [{ name: 'PATH', value: '/none' }] } }, /has no sh/],
      ['a missing secret', { pod: { envFrom: [{ secretRef: { name: 'keys' } }] } }, /secret "keys" not found/],
    ] as const)('%s fails the start, and leaves no Job', async ([, settings, message]) => {
      await using pods = open(settings);
      await expect(pods.start()).rejects.toMatchObject(problem(message));
      expect(await pods.job()).toBeUndefined();
    });

    test.for([
      [{ nodeSelecter: {} }, /not valid: unknown field "spec.nodeSelecter"/],
      [{ resources: { limit: {} } }, /not valid: unknown field "spec.containers\[0\].resources.limit"/],
      [{ volumeMounts: [{ name: 'none', mountPath: '/a' }] }, /not valid: spec.containers.*Not found: "none"/],
    ] as const)('the template %j is refused', async ([pod, message]) => {
      await using pods = open({ pod });
      await expect(pods.requireUsable(NEVER)).rejects.toMatchObject(problem(message));
    });

    test("clear deletes one owner's Jobs, and spares the others", async () => {
      await using earlier = open();
      await using other = open();
      const [host] = await Promise.all([earlier.start(), other.start()]);
      const labels = { 'muster/owner': earlier.owner };
      const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'localhost/a' }] } };
      const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'foreign', labels } };
      await cluster.send({ ...job, spec: { suspend: true, template } }, 'create', '-f', '-');
      await other.clear(earlier.owner);
      expect(await host.gone).toBe('The pod was deleted.');
      await eventually(async () => expect(await earlier.objects()).toMatchObject([{ metadata: { name: 'foreign' } }]));
      expect(await other.objects()).toHaveLength(2);
    });
  });
});
