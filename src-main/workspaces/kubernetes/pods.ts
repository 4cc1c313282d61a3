import type { Host } from '../remote/host';

export interface PodRequest {
  /** The pod's first process waits for this session's folder to appear, and ends when it is gone. It is all digits. */
  sessionId: string;
  /** The run that the pod is for, or null for a verify or a check. It goes in a label. */
  runId: string | null;
  /** The longest that the pod may run, once it has started. */
  deadlineSeconds: number;
  /** Is told, in a few words for a card, why the pod has not started, whenever that changes. */
  onWaiting(cause: string): void;
  signal: AbortSignal;
}

/** One namespace of a cluster, as one process of Muster uses it. Every failure is a `ProblemError` with its cure. */
export interface Pods extends AsyncDisposable {
  /** Throws unless the cluster answers, and the user has the rights that runs need. */
  requireUsable(signal: AbortSignal): Promise<void>;
  /** Makes a Job, and resolves when its pod runs. Disposing of the host deletes the Job and its pod. */
  start(request: PodRequest): Promise<Host>;
  /** Deletes the Jobs that are labelled with this owner, which was an earlier process of Muster's. */
  clear(owner: string): Promise<void>;
}
