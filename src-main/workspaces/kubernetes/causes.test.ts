import { expect, test } from 'vitest';
import { whyGone, whyUnstartable, whyWaiting } from './causes';
import type { ContainerStatus, Job, Pod } from './objects';
import type { JobState } from './tracker';

const DELETED = { deletionTimestamp: '2027-01-01T00:01:01Z', deletionGracePeriodSeconds: 1 };
const metadata = { name: 'a' };

function pod(status: Pod['status'], more = {}, memory?: string): Pod {
  const containers = [{ name: 'run', image: 'tools', resources: { limits: memory ? { memory } : undefined } }];
  return { metadata: { ...metadata, ...more }, spec: { containers }, status };
}
const container = (state: ContainerStatus['state']) => ({ containerStatuses: [{ name: 'run', state }] });
const disruption = (reason: string, message: string) => ({
  conditions: [{ type: 'DisruptionTarget', status: 'True', reason, message }],
});
const event = (reason: string, message: string) => ({ metadata, involvedObject: {}, reason, message });
const job = (activeDeadlineSeconds: number): Job => ({
  metadata,
  spec: { activeDeadlineSeconds },
  status: { startTime: '2027-01-01T00:00:00Z' },
});
const OOM = { phase: 'Failed', ...container({ terminated: { exitCode: 137, reason: 'OOMKilled' } }) };
const LOW = 'The node was low on resource: ephemeral-storage. ';

test.for<[string, JobState]>([
  ['more than its 512Mi of memory. Raise resources.limits.memory', { pod: pod(OOM, {}, '512Mi') }],
  ['its node ran out of memory', { pod: pod(OOM) }],
  [
    'evicted: The node was low on resource: ephemeral-storage.',
    { pod: pod({ phase: 'Failed', reason: 'Evicted', message: LOW, ...container({ terminated: { exitCode: 143 } }) }) },
  ],
  ['preempted: making room.', { pod: pod(disruption('PreemptionByScheduler', 'making room'), DELETED) }],
  ['node was lost', { pod: pod(disruption('DeletionByTaintManager', 'deleting due to NoExecute taint'), DELETED) }],
  ['deadline passed', { job: job(60), pod: pod({}, DELETED) }],
  ['The pod was deleted', { job: job(61), pod: pod({}, DELETED) }],
  ['queue suspended', { job: { metadata, spec: { suspend: true } }, pod: pod({}, DELETED) }],
  ['could not reach', { pod: pod({}), jobGone: 'missed' }],
  ['ended: Pod was rejected', { pod: pod({ phase: 'Failed', reason: 'OutOfcpu', message: 'Pod was rejected' }) }],
  [
    'init container "db" ended with exit code 2',
    { pod: pod({ phase: 'Failed', initContainerStatuses: [{ name: 'db', state: { terminated: { exitCode: 2 } } }] }) },
  ],
])('a pod that has gone says "%s"', ([words, state]) => {
  expect(whyGone(state, 'run')).toContain(words);
});

test('a finished init container, or an eviction that is only planned, is no end', () => {
  const initContainerStatuses = [{ name: 'db', state: { terminated: { exitCode: 0 } } }];
  const status = { ...container({ running: {} }), ...disruption('EvictionByEvictionAPI', ''), initContainerStatuses };
  expect(whyGone({ job: job(60), pod: pod(status) }, 'run')).toBeNull();
});

test.for<[string, JobState]>([
  ['Pulling the image', { pod: pod({}), podEvent: event('Pulling', 'Pulling image "tools"') }],
  [
    'The cluster refuses the pod: status unknown for quota',
    { jobEvent: event('FailedCreate', 'Error creating: pods "a-b" is forbidden: status unknown for quota') },
  ],
  ['Waiting for the cluster to answer: socket hang up', { trouble: 'socket hang up' }],
])('a pod that waits says "%s"', ([words, state]) => {
  expect(whyWaiting(state)).toBe(words);
});

test('a pull that is only throttled is waited for', () => {
  const backingOff = pod(container({ waiting: { reason: 'ImagePullBackOff', message: 'Back-off pulling image' } }));
  expect(whyUnstartable({ pod: backingOff, pullError: 'pull QPS exceeded' })).toBeNull();
  expect(whyUnstartable({ pod: backingOff, pullError: 'not found' })).toContain('tools cannot be pulled: not found.');
});
