import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { type App, expect } from '../../e2e/helpers/app.ts';
import type { Cluster } from '../../src-main/workspaces/kubernetes/testing/cluster.ts';
import { BEAT_SECONDS } from '../../src-main/workspaces/remote/host.ts';
import type { Sshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { delegation, isSubagent, itemsUpTo } from '../fan-out.ts';
import type { Figure } from '../figures.ts';
import { allPids, diskMiB, processesOf, pssMiB, readProc, stateOf } from '../probes.ts';
import { PATIENCE_MS } from '../session.ts';
import { openSockets, userRequests } from './cluster-api.ts';
import { call, chooseMachine } from './run.ts';

export const IDLE_OVER_SSH = 50;
/** One node starts pods too slowly for more. */
const IDLE_PODS = 10;

/** Starts subagents that each wait in a command, measures while all of them wait, and stops them. */
async function whileIdle<Value>(app: App, machine: string, count: number, measure: () => Promise<Value>) {
  // Both machines' processes can be seen from here, and this number tells the runs' commands from any others.
  const words = ['/bin/sleep', String(randomInt(1e6, 1e7))];
  const waiting = (): number => allPids().filter((pid) => readProc(pid, 'cmdline') === `${words.join('\0')}\0`).length;
  await chooseMachine(app, machine);
  app.server.script = (request) =>
    isSubagent(request)
      ? call('terminal', { command: words.join(' '), timeoutSeconds: PATIENCE_MS / 1000 })
      : delegation(itemsUpTo(count));
  await app.send(`Start ${count} subagents.`);
  await expect.poll(waiting, { timeout: PATIENCE_MS, intervals: [500] }).toBe(count);
  const value = await measure();
  assert.equal(waiting(), count);
  await app.button('Stop').click();
  await expect(app.button('Stop')).toBeHidden({ timeout: PATIENCE_MS });
  await expect.poll(waiting, { timeout: PATIENCE_MS }).toBe(0);
  return value;
}

function costsHere(app: App): Figure[] {
  const [main, ...below] = processesOf(app);
  const window = below.filter(({ pid }) => /--type=(renderer|gpu-process|zygote)/.test(readProc(pid, 'cmdline')));
  const children = below.filter((each) => !window.includes(each));
  return [
    { name: "  memory of Muster's main process", value: pssMiB([main]), unit: 'MiB' },
    { name: '  its open descriptors', value: readdirSync(`/proc/${main.pid}/fd`).length, unit: '' },
    { name: '  memory of the window', value: pssMiB(window), unit: 'MiB' },
    { name: '  local child processes', value: children.length, unit: '' },
    { name: '  their memory', value: pssMiB(children), unit: 'MiB' },
    { name: '  local disk', value: diskMiB(app.home), unit: 'MiB' },
  ];
}

function addedByEach(count: number, before: Figure[], after: Figure[]): Figure[] {
  return after.map((figure, index) => ({ ...figure, value: (figure.value - before[index].value) / count }));
}

/** Watches for as long as lies between two heartbeats of a connection. */
async function ratesOf(app: App, sshd: Sshd): Promise<{ bytes: number; cpuMs: number }> {
  const ticks = (): number => stateOf(String(app.electron.process().pid)).ticks;
  const [bytesBefore, ticksBefore] = [sshd.sent + sshd.received, ticks()];
  await delay(BEAT_SECONDS * 1000);
  return {
    bytes: (sshd.sent + sshd.received - bytesBefore) / BEAT_SECONDS,
    cpuMs: ((ticks() - ticksBefore) * 10) / BEAT_SECONDS,
  };
}

/** The connection must be open already, so that it is not counted as the runs' cost. */
export async function idleOverSsh(app: App, sshd: Sshd, machine: string): Promise<Figure[]> {
  const measure = async () => {
    const rates = await ratesOf(app, sshd);
    const there = sshd.processes();
    const costs: Figure[] = [
      ...costsHere(app),
      { name: '  processes on the other machine', value: there.length, unit: '' },
      { name: '  their memory', value: pssMiB(there), unit: 'MiB' },
    ];
    return { ...rates, costs };
  };
  const none = await measure();
  const all = await whileIdle(app, machine, IDLE_OVER_SSH, async () => {
    // The last runs' starts are still being written and sent.
    await delay(1000);
    return measure();
  });
  return [
    { name: 'Baseline: bytes a second on a connection with no run', value: none.bytes, unit: '' },
    { name: `  with ${IDLE_OVER_SSH} idle runs`, value: all.bytes, unit: '' },
    { name: "Baseline: Muster's CPU time a second with no run", value: none.cpuMs, unit: 'ms' },
    { name: `  with ${IDLE_OVER_SSH} idle runs`, value: all.cpuMs, unit: 'ms' },
    { name: 'Idle runs over SSH, of which each adds:', value: IDLE_OVER_SSH, unit: '' },
    ...addedByEach(IDLE_OVER_SSH, none.costs, all.costs),
  ];
}

export async function idleOnCluster(app: App, cluster: Cluster, machine: string): Promise<Figure[]> {
  const costs = (): Figure[] => [
    ...costsHere(app),
    { name: '  sockets to the API server', value: openSockets(cluster), unit: '' },
  ];
  const none = costs();
  const all = await whileIdle(app, machine, IDLE_PODS, async () => {
    // The last pods' deadlines are still being set.
    await delay(1000);
    const before = await userRequests(cluster);
    // Node keeps an unused socket open for about this long.
    await delay(BEAT_SECONDS * 1000);
    return { requests: (await userRequests(cluster)) - before, costs: costs() };
  });
  return [
    { name: 'Idle runs in pods, of which each adds:', value: IDLE_PODS, unit: '' },
    ...addedByEach(IDLE_PODS, none, all.costs),
    { name: `  API requests in ${BEAT_SECONDS} s`, value: all.requests / IDLE_PODS, unit: '' },
  ];
}
