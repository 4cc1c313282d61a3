import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { type App, expect } from '../../e2e/helpers/app.ts';
import type { Cluster } from '../../src-main/workspaces/kubernetes/testing/cluster.ts';
import { POD_CACHE } from '../../src-main/workspaces/remote/host.ts';
import { type Figure, medianOf } from '../figures.ts';
import type { Project } from '../project.ts';
import { appOn, PATIENCE_MS } from '../session.ts';
import { timeBareJob, userRequests } from './cluster-api.ts';
import { idleOnCluster } from './idle-runs.ts';
import { untilQuiet } from './quiet.ts';
import { editOneLine, LOCAL, timeRun } from './run.ts';

const [PLAIN, CACHED] = ['plain', 'cached'];
const TARGET_SECONDS = 2;

function untilNoPods(cluster: Cluster): Promise<void> {
  return expect.poll(() => cluster.pods(), { timeout: PATIENCE_MS, intervals: [200] }).toEqual([]);
}

async function timeInPod(app: App, cluster: Cluster, machine: string): Promise<number> {
  await Promise.all([untilNoPods(cluster), untilQuiet(app)]);
  return timeRun(app, machine);
}

async function inSmallProject(app: App, cluster: Cluster, repeats: number): Promise<Figure[]> {
  const first = await timeInPod(app, cluster, PLAIN);
  const [bare, runs, requests]: number[][] = [[], [], []];
  await untilNoPods(cluster);
  for (let left = repeats; left > 0; left--) {
    bare.push(await timeBareJob(cluster));
    const before = await userRequests(cluster);
    runs.push(await timeInPod(app, cluster, PLAIN));
    await untilNoPods(cluster);
    requests.push((await userRequests(cluster)) - before);
  }
  const more = runs.map((seconds, index) => seconds - bare[index]);
  return [
    medianOf('Baseline: a bare Job', bare, 's'),
    medianOf('  a run in a pod, 50 files', runs, 's'),
    medianOf('  overhead', more, 's', TARGET_SECONDS),
    medianOf("  the run's API requests, besides exec", requests, ''),
    medianOf('50 files, the first run in a pod', [first], 's'),
    ...(await idleOnCluster(app, cluster, PLAIN)),
  ];
}

/** Each of these runs is long and has no target, so it is made once. */
async function inLargeProject(app: App, cluster: Cluster): Promise<Figure[]> {
  const plain = await timeInPod(app, cluster, PLAIN);
  const filling = await timeInPod(app, cluster, CACHED);
  assert.notDeepEqual(readdirSync(cluster.hostFolder), []);
  editOneLine(app);
  const cached = await timeInPod(app, cluster, CACHED);
  return [
    medianOf('10,000 files in a pod, with no cache volume', [plain], 's'),
    medianOf('  with an empty one', [filling], 's'),
    medianOf('  with one that has the project, after an edit', [cached], 's'),
  ];
}

export async function onCluster(cluster: Cluster, small: Project, large: Project, repeats: number): Promise<Figure[]> {
  const pod = {
    volumes: [{ name: 'cache', hostPath: { path: cluster.hostFolder } }],
    volumeMounts: [{ name: 'cache', mountPath: POD_CACHE }],
  };
  const machines = { [PLAIN]: cluster.settings, [CACHED]: { ...cluster.settings, pod } };
  const within = async (project: Project, measure: typeof inSmallProject): Promise<Figure[]> => {
    await using app = await appOn(project, {}, { machines }, { KUBECONFIG: cluster.kubeconfig });
    await app.start();
    // This run pays for what a new home lacks.
    await timeRun(app, LOCAL);
    return await measure(app, cluster, repeats);
  };
  return [...(await within(small, inSmallProject)), ...(await within(large, inLargeProject))];
}
