import { setTimeout as sleep } from 'node:timers/promises';
import { ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { logFault, logSwallowed } from '../../common/diagnostics';
import type { Host, Link } from '../remote/host';
import type { Api } from './api';
import { isRunning, isSuspended, whyGone, whyRefused, whyUnstartable, whyWaiting } from './causes';
import { createJob } from './create-job';
import { Deadline } from './deadline';
import { deleteJob } from './delete-job';
import { exec } from './exec';
import type { JobPlan } from './job';
import type { PodRequest } from './pods';
import type { JobState, Tracker, Tracking } from './tracker';

const QUOTA_PAUSE_MS = 3000;
/** Disposal waits this long for the cluster. The lease ends a Job that could not be deleted. */
const PATIENCE_MS = 4000;

/** One Job, from before it is made until it is deleted. */
export class JobHost implements Host {
  readonly #api: Api;
  readonly #plan: JobPlan;
  readonly #request: PodRequest;
  readonly #onDisposed: () => void;
  readonly #context: Disposable;
  readonly #tracking: Tracking;
  readonly #running = Promise.withResolvers<void>();
  readonly #gone = Promise.withResolvers<string>();
  readonly #closing = new AbortController();
  readonly #links = new Set<Link>();
  readonly gone = this.#gone.promise;
  #creation: Promise<unknown> | null = null;
  #deadline: Deadline | null = null;
  #disposal: Promise<void> | null = null;
  #state: JobState = {};
  #hasStarted = false;
  #hasLapsed = false;
  #cause: string | null = null;
  #told = '';
  /** A queue took this pod away before it ran, so its end is not the Job's. */
  #withdrawnPod: string | undefined;

  constructor(api: Api, tracker: Tracker, plan: JobPlan, request: PodRequest, onDisposed: () => void) {
    this.#api = api;
    this.#plan = plan;
    this.#request = request;
    this.#onDisposed = onDisposed;
    this.#context = api.credentials.hold();
    this.#tracking = tracker.track(plan.name, (state) => this.#observe(state));
  }

  /** Makes the Job, and resolves when its pod runs. If it fails, no Job is left. */
  async start(): Promise<void> {
    const signal = AbortSignal.any([this.#request.signal, this.#closing.signal]);
    try {
      await this.#create(signal);
      await abortable(Promise.race([this.#running.promise, this.gone]), signal);
      if (this.#cause) throw new ProblemError(this.#cause, 'machines');
    } catch (error) {
      await this[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Whether the Job has ended, before its pod ran, because Muster could not renew its deadline. */
  get hasLapsed(): boolean {
    return this.#hasLapsed;
  }

  async connect(signal: AbortSignal): Promise<Link> {
    const pod = this.#state.pod?.metadata.name;
    if (this.#cause || !pod) throw new ProblemError(this.#cause ?? 'The pod has not started.', 'machines');
    const link = await exec(this.#api, pod, this.#plan.container, AbortSignal.any([signal, this.#closing.signal]));
    this.#links.add(link);
    void link.ended.then(() => this.#links.delete(link));
    return link;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return (this.#disposal ??= this.#dispose());
  }

  async #create(signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      // The request is never aborted, since only its answer tells when the Job can be deleted.
      const creation = createJob(this.#api, this.#plan);
      this.#creation = creation;
      const refusal = await abortable(creation, signal);
      if (refusal === null) break;
      this.#tell(whyRefused(refusal));
      await sleep(QUOTA_PAUSE_MS, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
    signal.throwIfAborted();
    this.#tracking.created();
    const path = `${this.#api.jobs}/${this.#plan.name}`;
    this.#deadline = new Deadline((activeDeadlineSeconds) =>
      this.#api.send({
        method: 'PATCH',
        path,
        body: { spec: { activeDeadlineSeconds } },
        signal: this.#closing.signal,
      }),
    );
    this.#observe(this.#state);
  }

  #observe(seen: JobState): void {
    this.#state = seen;
    if (!this.#deadline || this.#cause) return;
    this.#deadline.observe(seen.job);
    if (this.#hasStarted) return this.#end(whyGone(seen, this.#plan.container));

    if (isSuspended(seen)) this.#withdrawnPod = seen.pod?.metadata.name;
    const isWithdrawn = seen.pod?.metadata.name === this.#withdrawnPod;
    const state = isWithdrawn ? { ...seen, pod: undefined, podGone: undefined } : seen;
    const cause = whyUnstartable(state) ?? whyGone(state, this.#plan.container);
    this.#hasLapsed = cause !== null && this.#deadline.hasLapsed;
    if (cause) return this.#end(cause);
    if (!isRunning(state, this.#plan.container)) return this.#tell(whyWaiting(state));
    this.#hasStarted = true;
    this.#tracking.started();
    this.#deadline.extend(this.#request.deadlineSeconds);
    this.#running.resolve();
  }

  #tell(cause: string): void {
    if (cause === this.#told) return;
    this.#told = cause;
    try {
      this.#request.onWaiting(cause);
    } catch (error) {
      // One caller's fault must not break the watch that all runs share.
      logFault(error);
    }
  }

  #end(cause: string | null): void {
    if (cause === null || this.#cause) return;
    this.#cause = cause;
    this.#deadline?.[Symbol.dispose]();
    this.#gone.resolve(cause);
  }

  async #dispose(): Promise<void> {
    const cause = 'Muster deleted the pod.';
    this.#end(cause);
    this.#closing.abort(new ProblemError(cause, 'machines'));
    this.#tracking[Symbol.dispose]();
    for (const link of this.#links) link[Symbol.dispose]();
    await abortable(this.#delete(), AbortSignal.timeout(PATIENCE_MS)).catch((error: unknown) =>
      logSwallowed('deleting a Job', error),
    );
    this.#onDisposed();
  }

  async #delete(): Promise<void> {
    using _context = this.#context;
    if (!this.#creation) return;
    // A request that failed may still have made the Job.
    await Promise.allSettled([this.#creation]);
    await deleteJob(this.#api, this.#plan.name, this.#state.pod?.metadata.name, AbortSignal.timeout(2 * PATIENCE_MS));
  }
}
