import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { planJob } from './job';
import { documentedRights } from './testing/cluster-files';
import { RIGHTS } from './usable';

function manifest(pod: Record<string, unknown>, runId: string | null = 'run-1') {
  const settings = {
    kind: 'kubernetes',
    context: null,
    namespace: 'a',
    image: 'tools',
    maxConcurrent: 1,
    pod,
  } as const;
  return JSON.parse(JSON.stringify(planJob(settings, 'me', { sessionId: '7', runId }).manifest));
}

test('a Job never retries, has no token, and is labelled as its pod is', () => {
  const { metadata, spec } = manifest({ metadata: { labels: { queue: 'builds' }, annotations: { note: 'a' } } });
  const labels = {
    queue: 'builds',
    'app.kubernetes.io/managed-by': 'muster',
    'muster/owner': 'me',
    'muster/run': 'run-1',
  };
  expect(metadata.labels).toEqual(labels);
  expect(spec).toMatchObject({
    backoffLimit: 0,
    template: {
      metadata: { labels, annotations: { note: 'a' } },
      spec: { restartPolicy: 'Never', automountServiceAccountToken: false, enableServiceLinks: false },
    },
  });
});

test('a run id is made fit for a label, and a check has none', () => {
  expect(manifest({}, `_a/${'b'.repeat(70)}`).metadata.labels['muster/run']).toBe(`a-${'b'.repeat(60)}`);
  expect(manifest({}, null).metadata.labels).not.toHaveProperty('muster/run');
});

const container = { resources: { limits: { memory: '1Gi' } }, volumeMounts: [{ name: 'cache', mountPath: '/cache' }] };
const placement = { nodeSelector: { pool: 'a' }, volumes: [{ name: 'cache', emptyDir: {} }] };

test.for([
  ['a PodSpec', { ...placement, containers: [container] }],
  ['a PodTemplateSpec', { spec: { ...placement, containers: [container] } }],
  ["a container's fields at the top", { ...placement, ...container }],
  ['a mixture', { spec: placement, ...container }],
] as const)('a template may be %s', ([, pod]) => {
  const { spec } = manifest(pod).spec.template;
  expect(spec).not.toHaveProperty('resources');
  expect(spec).toMatchObject({
    nodeSelector: { pool: 'a' },
    volumes: [{ name: 'cache' }, { name: 'muster', emptyDir: {} }],
    containers: [
      { image: 'tools', resources: container.resources, volumeMounts: [{ name: 'cache' }, { mountPath: '/muster' }] },
    ],
  });
});

test('a securityContext at the top is shared out between the pod and the container', () => {
  const { spec } = manifest({ securityContext: { fsGroup: 1, readOnlyRootFilesystem: true } }).spec.template;
  expect(spec.securityContext).toEqual({ fsGroup: 1 });
  expect(spec.containers[0].securityContext).toEqual({ readOnlyRootFilesystem: true });
});

test.for([
  [{ image: 'other' }, 'sets the image'],
  [{ containers: [{ command: ['true'] }] }, 'command or args'],
  [{ args: [] }, 'command or args'],
  [{ metadata: { labels: { 'muster/owner': 'you' } } }, 'the label muster/owner'],
  [{ spec: { restartPolicy: 'OnFailure' } }, 'restartPolicy'],
  [{ automountServiceAccountToken: true }, 'token'],
  [{ volumes: [{ name: 'a', projected: { sources: [{ serviceAccountToken: {} }] } }] }, 'token'],
  [{ volumes: [{ name: 'muster' }] }, 'volume name'],
  [{ volumeMounts: [{ mountPath: '/muster' }] }, 'own folder'],
  [{ containers: [{}, {}] }, 'initContainers'],
  [{ env: [], containers: [{ env: [] }] }, 'env in two places'],
  [{ metadata: { label: {} } }, '"label"'],
  [{ volumes: 'cache' }, 'volumes: '],
] as const)('the template %j is refused', ([pod, words]) => {
  expect(() => manifest(pod)).toThrow(words);
});

test('the rights that are checked are those of the manual', () => {
  expect(parseAllDocuments(documentedRights())[0]!.toJS().rules).toEqual(
    RIGHTS.map(({ group, resource, verbs }) => ({ apiGroups: [group], resources: [resource], verbs })),
  );
});
