import { type Api, ApiProblem } from './api';
import { JOB_LABEL, ownedBy } from './job';
import type { ClusterEvent, Job, Pod } from './objects';
import { watch } from './watch';

/** These events are routine, and none of them says why a pod waits. */
const ROUTINE_EVENTS = [
  'SuccessfulCreate',
  'Scheduled',
  'Created',
  'Started',
  'Killing',
  'Completed',
  'MissingClusterDNS',
];

/** All that the cluster has said of one Job. */
export interface JobState {
  job?: Job;
  pod?: Pod;
  /** The latest event of the Job, or of its pod. */
  jobEvent?: ClusterEvent;
  podEvent?: ClusterEvent;
  /** The last reason that a pull failed, which the kubelet leaves out while it waits to try again. */
  pullError?: string;
  /** An object is 'missed' if it went while Muster was not watching. */
  jobGone?: 'deleted' | 'missed';
  podGone?: 'deleted' | 'missed';
  /** Why the pods cannot be watched at present. */
  trouble?: string;
}

export interface Tracking extends Disposable {
  /** Says that the server has accepted the Job, so that a later list which lacks it shows that it has gone. */
  created(): void;
  /** Says that the pod runs, after which its events are of no use. */
  started(): void;
}

interface Entry {
  state: JobState;
  createdAt: number;
  onChange(state: JobState): void;
}

/** Follows all of an owner's Jobs with one watch for each kind of object, and only while there is a Job to follow. */
export class Tracker {
  readonly #api: Api;
  readonly #owner: string;
  readonly #entries = new Map<string, Entry>();
  readonly #waiting = new Set<string>();
  #objects: Disposable[] = [];
  #events: Disposable | null = null;

  constructor(api: Api, owner: string) {
    this.#api = api;
    this.#owner = owner;
  }

  track(name: string, onChange: (state: JobState) => void): Tracking {
    const entry: Entry = { state: {}, createdAt: Infinity, onChange };
    if (this.#entries.size === 0) this.#objects = [this.#watchJobs(), this.#watchPods()];
    this.#entries.set(name, entry);
    this.#waiting.add(name);
    this.#events ??= this.#watchEvents();
    const started = (): void => {
      this.#waiting.delete(name);
      if (this.#waiting.size > 0) return;
      this.#events?.[Symbol.dispose]();
      this.#events = null;
    };
    return {
      created: () => void (entry.createdAt = performance.now()),
      started,
      [Symbol.dispose]: () => {
        started();
        this.#entries.delete(name);
        if (this.#entries.size === 0) for (const each of this.#objects.splice(0)) each[Symbol.dispose]();
      },
    };
  }

  #update(name: string, change: JobState): void {
    const entry = this.#entries.get(name);
    entry?.onChange(Object.assign(entry.state, change));
  }

  #watchJobs(): Disposable {
    return watch<Job>(this.#api, this.#api.jobs, ownedBy(this.#owner), {
      listed: (jobs, askedAt) => {
        const byName = new Map(jobs.map((job) => [job.metadata.name, job]));
        for (const [name, { createdAt, state }] of this.#entries) {
          const job = byName.get(name);
          if (job) this.#update(name, { job });
          else if (createdAt < askedAt) this.#update(name, { jobGone: state.jobGone ?? 'missed' });
        }
      },
      changed: (job, isDeleted) => this.#update(job.metadata.name, isDeleted ? { job, jobGone: 'deleted' } : { job }),
      failed: () => {},
    });
  }

  #watchPods(): Disposable {
    const jobOf = (pod: Pod): string => pod.metadata.labels?.[JOB_LABEL] ?? '';
    const changed = (pod: Pod, isDeleted: boolean): void => {
      const known = this.#entries.get(jobOf(pod))?.state.pod;
      const isOther = known !== undefined && known.metadata.name !== pod.metadata.name;
      // A queue that suspends a Job and resumes it makes a second pod, and the first may still be on its way out.
      if (isOther && (isDeleted || pod.metadata.deletionTimestamp)) return;
      const waiting = pod.status?.containerStatuses?.[0]?.state?.waiting;
      this.#update(jobOf(pod), {
        pod,
        podGone: isDeleted ? 'deleted' : undefined,
        ...(waiting?.reason === 'ErrImagePull' && { pullError: waiting.message }),
      });
    };
    return watch<Pod>(this.#api, this.#api.pods, ownedBy(this.#owner), {
      listed: (pods) => {
        const names = new Set(pods.map((pod) => pod.metadata.name));
        for (const pod of pods) changed(pod, false);
        for (const [name, { state }] of this.#entries) {
          const isMissing = state.pod && !names.has(state.pod.metadata.name);
          this.#update(name, { trouble: undefined, ...(isMissing && { podGone: state.podGone ?? 'missed' }) });
        }
      },
      changed,
      failed: (error) => {
        if (!(error instanceof ApiProblem)) return;
        for (const name of this.#waiting) this.#update(name, { trouble: error.reason });
      },
    });
  }

  /** Events have no labels, so this watch gets the whole namespace's. */
  #watchEvents(): Disposable {
    const changed = (event: ClusterEvent, isDeleted: boolean): void => {
      const { kind, name = '' } = event.involvedObject;
      if (isDeleted) return;
      if (kind === 'Job') this.#update(name, { jobEvent: event });
      // A pod's name is its Job's, with a random ending.
      if (kind === 'Pod') this.#update(name.replace(/-\w+$/, ''), { podEvent: event });
    };
    const fieldSelector = ROUTINE_EVENTS.map((reason) => `reason!=${reason}`).join(',');
    const timeOf = (event: ClusterEvent): number => Date.parse(event.lastTimestamp ?? '') || 0;
    return watch<ClusterEvent>(
      this.#api,
      this.#api.events,
      { fieldSelector },
      {
        listed: (events) => events.sort((a, b) => timeOf(a) - timeOf(b)).forEach((event) => changed(event, false)),
        changed,
        failed: () => {},
      },
    );
  }
}
