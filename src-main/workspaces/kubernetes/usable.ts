import { ProblemError } from '../../../src-shared/problem';
import { type Api, hasStatus } from './api';
import { createJob, missingNamespace } from './create-job';
import type { JobPlan } from './job';

/** A WebSocket to `pods/exec` is a GET, and newer servers ask for the right to create as well. */
export const RIGHTS = [
  { group: 'batch', resource: 'jobs', verbs: ['create', 'list', 'watch', 'patch', 'delete'] },
  { group: '', resource: 'pods', verbs: ['list', 'watch', 'delete'] },
  { group: '', resource: 'pods/exec', verbs: ['get', 'create'] },
  { group: '', resource: 'events', verbs: ['list', 'watch'] },
];

/** Throws unless the user has every right that runs need, and the server would accept a Job like this one. */
export async function checkUsable(api: Api, sample: JobPlan): Promise<void> {
  const [rights, dryRun] = await Promise.allSettled([requireRights(api), createJob(api, sample, { isDryRun: true })]);
  for (const result of [rights, dryRun]) if (result.status === 'rejected') throw result.reason;
}

async function requireRights(api: Api): Promise<void> {
  const needed = RIGHTS.flatMap(({ verbs, ...kind }) => verbs.map((verb) => ({ ...kind, verb })));
  const allowed = await Promise.all(needed.map((right) => isAllowed(api, right)));
  const missing = needed.filter((_, index) => !allowed[index]).map(({ verb, resource }) => `${verb} ${resource}`);
  if (missing.length === 0) return;
  if (await isNamespaceMissing(api)) throw missingNamespace(api.namespace);
  // Someone with no rights in a namespace cannot tell whether it exists.
  const doubt = missing.length === needed.length ? 'Check that the namespace exists, and ask' : 'Ask';
  throw new ProblemError(
    `In the namespace "${api.namespace}" you lack the right to: ${missing.join(', ')}. ${doubt} the cluster's administrator for the Role in docs/kubernetes.md.`,
    'machines',
  );
}

async function isAllowed(api: Api, right: { group: string; resource: string; verb: string }): Promise<boolean> {
  const [resource, subresource] = right.resource.split('/');
  const review = await api.send<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: { spec: { resourceAttributes: { ...right, resource, subresource, namespace: api.namespace } } },
  });
  return review.status.allowed;
}

function isNamespaceMissing(api: Api): Promise<boolean> {
  return api.send({ method: 'GET', path: `/api/v1/namespaces/${encodeURIComponent(api.namespace)}` }).then(
    () => false,
    (error: unknown) => hasStatus(error, 404),
  );
}
