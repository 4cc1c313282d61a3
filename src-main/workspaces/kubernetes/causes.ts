import { oneLine } from '../../../src-shared/text';
import type { Condition, Container, ContainerStatus, Job, Pod } from './objects';
import type { JobState } from './tracker';

const CARD_LENGTH = 200;
/** A kubelet or a registry limits how fast images are pulled, so these failures pass when many pods start at once. */
const THROTTLED = /QPS exceeded|toomanyrequests|too many requests/i;
/** A busy container runtime fails in these ways, and the kubelet then tries again. */
const BUSY_RUNTIME = /deadline exceeded|is reserved for|timed out waiting/i;
/** These refusals are of the pod as it is, so no wait helps. Others, such as a webhook that is down, may pass. */
const FOR_GOOD =
  /violates PodSecurity|must specify|denied (the )?request|m(ax|in)imum \S+ usage per|serviceaccount "(?!default")|no PriorityClass/;
const DEADLINE_PASSED = "The Job's deadline passed, so the cluster ended its pod.";
const NODE_LOST = "The pod's node was lost";

export function isRunning({ pod }: JobState, container: string): boolean {
  return pod?.status?.containerStatuses?.find(({ name }) => name === container)?.state?.running !== undefined;
}

/** Whether a queue holds the Job back. Its pod, if it had one, is deleted, and it gets another when it is admitted. */
export function isSuspended({ job, jobGone }: JobState): boolean {
  return job?.spec?.suspend === true && !jobGone;
}

/** Says in a few words why a pod has not started. */
export function whyWaiting(state: JobState): string {
  const { pod, jobEvent, podEvent, trouble } = state;
  if (trouble) return card('Waiting for the cluster to answer', trouble);
  if (isSuspended(state)) return "Waiting in the cluster's queue";
  if (!pod) return jobEvent?.reason === 'FailedCreate' ? whyRefused(jobEvent.message ?? '') : 'Starting a pod';
  const scheduled = pod.status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (scheduled?.reason === 'SchedulingGated') return "Waiting in the cluster's queue";
  if (scheduled?.status === 'False')
    return card('Waiting for a node', scheduled.message?.replace(/\.? (no new claims|preemption:).*/s, ''));
  const { reason = '', message, type } = podEvent ?? {};
  if (reason === 'Pulling' || statusesOf(pod).some(isPullFailure)) return 'Pulling the image';
  if (/^Failed(Mount|AttachVolume|MapVolume)$/.test(reason)) return card('Waiting for a volume', message);
  if (pod.status?.initContainerStatuses?.some(({ state }) => state?.running)) return 'Running the init containers';
  return type === 'Warning' && reason !== 'FailedScheduling' ? card('Starting a pod', message) : 'Starting a pod';
}

/** Says in a few words why the API server would not make a Job or a pod. */
export function whyRefused(message: string): string {
  const reason = message.replace(/^.*? is forbidden: /, '');
  return reason.startsWith('exceeded quota: ')
    ? card('Waiting for quota', reason.replace('exceeded quota: ', ''))
    : card('The cluster refuses the pod', reason);
}

/** Returns the cause and the cure if a container of the pod will never start. */
export function whyUnstartable({ pod, jobEvent, pullError = '' }: JobState): string | null {
  const refusal = !pod && jobEvent?.reason === 'FailedCreate' ? (jobEvent.message ?? '') : '';
  if (FOR_GOOD.test(refusal))
    return `The cluster refuses the pod: ${sentence(refusal.replace(/^.*? is forbidden: /, ''))} Correct the pod template.`;
  for (const status of pod ? statusesOf(pod) : []) {
    const { reason = '', message = '' } = status.state?.waiting ?? status.state?.terminated ?? {};
    const image = containerOf(pod, status)?.image ?? 'of the pod';
    if (isPullFailure(status) && !THROTTLED.test(message + pullError))
      return `The image ${image} cannot be pulled: ${sentence(pullError || message || reason)} Check its name, and give imagePullSecrets in the pod template if it is private.`;
    if (!/^(StartError|ContainerCannotRun|(Run|Create)Container(Config)?Error)$/.test(reason)) continue;
    if (/"sh": executable file not found|executable file `sh` not found/.test(message))
      return `The image ${image} has no sh. Use an image with a shell and the tools of BusyBox.`;
    if (!BUSY_RUNTIME.test(message))
      return `The pod's container cannot start: ${sentence(message || reason)} Correct the pod template or the image.`;
  }
  return null;
}

/** Returns the cause if the pod has gone for good, or is going. */
export function whyGone(state: JobState, container: string): string | null {
  const { job, pod, jobGone, podGone } = state;
  const failure = holding(job?.status?.conditions, 'Failed', 'FailureTarget');
  const disruption = holding(pod?.status?.conditions, 'DisruptionTarget');
  const isDeleted = podGone !== undefined || pod?.metadata.deletionTimestamp !== undefined;
  const hasEnded = ['Failed', 'Succeeded'].includes(pod?.status?.phase ?? '');
  const { reason, message } = pod?.status ?? {};
  // An init container that has done its work is no cause, and nor is a helper that the kubelet will start again.
  const ended = (pod ? statusesOf(pod) : []).find(({ name, state }) =>
    name === container ? state?.terminated : hasEnded && state?.terminated?.exitCode,
  );

  if (ended?.state?.terminated?.reason === 'OOMKilled') return killedForMemory(pod, ended);
  if (reason === 'Evicted') return `The pod was evicted: ${sentence(message ?? 'its node gave no reason')}`;
  if (reason === 'NodeLost') return `${NODE_LOST}.`;
  if (disruption && (isDeleted || hasEnded)) return disrupted(disruption);
  if ([reason, failure?.reason].includes('DeadlineExceeded') || wasDeletedLate(job, pod)) return DEADLINE_PASSED;
  if (isDeleted && isSuspended(state)) return "The cluster's queue suspended the Job, which ended its pod.";
  if (ended && !isDeleted) return containerEnded(ended, container);
  if ((podGone ?? jobGone) === 'missed' && !pod?.metadata.deletionTimestamp)
    return 'The pod ended or was deleted while Muster could not reach the cluster.';
  if (isDeleted || jobGone) return 'The pod was deleted.';
  if (hasEnded) return `The pod ended: ${sentence(message ?? reason ?? 'the cluster gave no reason')}`;
  // A Job's own words are vague, so they are used only if there is no pod to say more.
  return failure && !pod ? `The Job failed: ${sentence(failure.message ?? 'the cluster gave no reason')}` : null;
}

/** The Job controller deletes a pod that is past its deadline before it records why, so the times have to tell. */
function wasDeletedLate(job: Job | undefined, pod: Pod | undefined): boolean {
  const { deletionTimestamp = '', deletionGracePeriodSeconds = 0 } = pod?.metadata ?? {};
  const deadline = Date.parse(job?.status?.startTime ?? '') + (job?.spec?.activeDeadlineSeconds ?? NaN) * 1000;
  return Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000 >= deadline;
}

function disrupted({ reason = '', message = reason }: Condition): string {
  if (reason === 'PreemptionByScheduler') return `The pod was preempted: ${sentence(message)}`;
  if (/^DeletionBy(TaintManager|PodGC)$/.test(reason)) return `${NODE_LOST} or taken out of use: ${sentence(message)}`;
  return `The pod was evicted: ${sentence(message)}`;
}

function killedForMemory(pod: Pod | undefined, status: ContainerStatus): string {
  const limit = containerOf(pod, status)?.resources?.limits?.memory;
  return limit
    ? `The pod was killed for using more than its ${limit} of memory. Raise resources.limits.memory in the pod template.`
    : 'The pod was killed because its node ran out of memory. Set resources.requests.memory in the pod template.';
}

function containerEnded({ name, state }: ContainerStatus, container: string): string {
  const which = name === container ? 'container' : `init container "${name}"`;
  return `The pod's ${which} ended with exit code ${state?.terminated?.exitCode}.`;
}

function isPullFailure({ state }: ContainerStatus): boolean {
  return /^(ErrImage(Never)?Pull|ImagePullBackOff|InvalidImageName)$/.test(state?.waiting?.reason ?? '');
}

function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
}

function containerOf(pod: Pod | undefined, status: ContainerStatus): Container | undefined {
  return [...(pod?.spec?.containers ?? []), ...(pod?.spec?.initContainers ?? [])].find(
    ({ name }) => name === status.name,
  );
}

function holding(conditions: Condition[] | undefined, ...types: string[]): Condition | undefined {
  return conditions?.find(({ type, status }) => status === 'True' && types.includes(type));
}

function card(words: string, detail: string | undefined): string {
  return oneLine(detail ? `${words}: ${detail}` : words, CARD_LENGTH);
}

function sentence(text: string): string {
  return text.trim().replace(/\.?$/, '.');
}
