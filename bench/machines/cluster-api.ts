import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { Cluster } from '../../src-main/workspaces/kubernetes/testing/cluster.ts';
import { PATIENCE_MS } from '../session.ts';

function accessTo({ kubeconfig }: Cluster): { server: string; ca: Buffer; token: string } {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  const { server, 'certificate-authority': authority } = clusters[0].cluster;
  return { server, ca: readFileSync(authority), token: users[0].user.token };
}

/** Calls the API directly, because the start of kubectl would be counted as the cluster's time. */
async function send(cluster: Cluster, method: string, path: string, body?: object): Promise<IncomingMessage> {
  const { server, ca, token } = accessTo(cluster);
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  const outgoing = request(`${server}${path}`, { method, ca, headers, agent: false });
  const [response] = (await once(outgoing.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
  if (response.statusCode! >= 300) throw new Error(`The cluster refused ${method} ${path}: ${await text(response)}`);
  return response;
}

/** Returns the seconds from the creation of a Job that writes a file until a watch reports that it is complete. */
export async function timeBareJob(cluster: Cluster): Promise<number> {
  const { namespace, image } = cluster.settings;
  const jobs = `/apis/batch/v1/namespaces/${namespace}/jobs`;
  const name = `bare-${randomUUID()}`;
  const containers = [{ name: 'run', image, command: ['sh', '-c', 'echo done >/tmp/result.txt'] }];
  const spec = {
    backoffLimit: 0,
    template: { spec: { restartPolicy: 'Never', automountServiceAccountToken: false, containers } },
  };
  // Without a version, the server may give up while it waits for its cache to catch up.
  const query = `watch=true&resourceVersion=0&fieldSelector=metadata.name=${name}&timeoutSeconds=${PATIENCE_MS / 1000}`;
  const watch = await send(cluster, 'GET', `${jobs}?${query}`);
  const start = performance.now();
  await text(await send(cluster, 'POST', jobs, { apiVersion: 'batch/v1', kind: 'Job', metadata: { name }, spec }));
  let ending: string | undefined;
  for await (const line of createInterface(watch)) {
    const change = JSON.parse(line);
    assert.notEqual(change.type, 'ERROR', line);
    const conditions: { type: string }[] = change.object.status?.conditions ?? [];
    ending = conditions.find(({ type }) => type === 'Complete' || type === 'Failed')?.type;
    if (ending) break;
  }
  const seconds = (performance.now() - start) / 1000;
  watch.on('error', () => {}).destroy();
  assert.equal(ending, 'Complete');
  await text(await send(cluster, 'DELETE', `${jobs}/${name}?propagationPolicy=Background`));
  return seconds;
}

/** Counts the established connections to the relay that only the cluster's ordinary user is given. */
export function openSockets(cluster: Cluster): number {
  const port = Number(new URL(accessTo(cluster).server).port)
    .toString(16)
    .toUpperCase()
    .padStart(4, '0');
  return readFileSync('/proc/net/tcp', 'utf8').split(` 0100007F:${port} 01 `).length - 1;
}

/**
 * Reads from the API server how many requests the ordinary user has made. The cluster's own parts are administrators,
 * and are counted elsewhere. The server does not count `exec` here.
 */
export async function userRequests(cluster: Cluster): Promise<number> {
  const metrics = await cluster.kubectl('get', '--raw', '/metrics');
  const count = /^apiserver_flowcontrol_dispatched_requests_total\{flow_schema="global-default".* (\d+)$/m.exec(
    metrics,
  );
  assert.ok(count, "The API server does not report the user's requests.");
  return Number(count[1]);
}
