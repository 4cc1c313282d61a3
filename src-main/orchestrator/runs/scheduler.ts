import type { EventBody, Start } from '../../../src-shared/log/events';
import { quotedName } from '../../../src-shared/log/run-names';
import { isActive, type Run, type RunSpec } from '../../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { logFault } from '../../common/diagnostics';
import { Ending } from '../../loop/run';
import type { Tree } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';

/** What a run starts from. */
export interface Launch {
  /** The snapshot that the run's batch shares. */
  snapshot?: Promise<Tree>;
  /** The branch that the project was on when the snapshot was taken. */
  branch?: Promise<string | undefined>;
  /** The merged state that a landing sent back. */
  rework?: Start;
}

export type Outcome = Pick<Run, 'reason' | 'code' | 'summary'> & { state: Exclude<Run['state'], 'queued' | 'running'> };
type Execute = (runId: string, launch: Launch, controller: AbortController) => Promise<Outcome>;

interface Job {
  parentId: string | null;
  controller: AbortController;
  done: Promise<void>;
}

/** Owns one conversation's live runs: each is started once, can be stopped, and ends in exactly one state. */
export class Scheduler {
  readonly #journal: Journal;
  readonly #execute: Execute;
  readonly #onSettled: (runIds: readonly string[]) => void;
  readonly #runs = new Map<string, Job>();
  /** Work that spans several runs. Each piece of it maps to the runs that it holds back. */
  readonly #coordinating = new Map<Job, readonly string[]>();

  constructor(journal: Journal, execute: Execute, onSettled: (runIds: readonly string[]) => void) {
    this.#journal = journal;
    this.#execute = execute;
    this.#onSettled = onSettled;
  }

  get busy(): boolean {
    return this.#runs.size > 0 || this.#coordinating.size > 0;
  }

  /** The events in `before` are logged with the runs, so that a crash leaves both or neither. */
  submit(specs: readonly RunSpec[], launch: Launch = {}, before: readonly EventBody[] = []): void {
    const queued = specs.map((spec): EventBody => ({ type: 'run_queued', runId: spec.id, spec }));
    this.#journal.appendAll([...before, ...queued]);
    for (const { id } of specs) this.#start(id, launch);
  }

  resume(runId: string, launch: Launch = {}): void {
    const run = this.#journal.run(runId);
    if (isActive(run)) throw new ProblemError(`${quotedName(run)} has not ended.`);
    this.#journal.append({ type: 'run_resumed', runId, report: !launch.rework });
    this.#start(runId, launch);
  }

  /** Does work that spans several runs, such as judging attempts. The runs in `holds` are not settled until it is over. */
  coordinate(
    parentId: string | null,
    holds: readonly string[],
    work: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const controller = new AbortController();
    const done = Promise.resolve()
      .then(() => work(controller.signal))
      .catch((error: unknown) => {
        if (!controller.signal.aborted) this.#journal.warn(parentId, messageOf(error));
      })
      .finally(() => {
        this.#coordinating.delete(job);
        this.#onSettled(holds);
      })
      .catch(logFault);
    const job: Job = { parentId, controller, done };
    this.#coordinating.set(job, holds);
    return done;
  }

  async ended(runIds: readonly string[]): Promise<void> {
    await drain(() => runIds.flatMap((id) => this.#runs.get(id) ?? []));
  }

  /** Resolves when the runs have ended and no coordinating work holds them back. */
  async settled(runIds: readonly string[]): Promise<void> {
    await drain(() => this.#jobsFor(runIds));
  }

  isSettled(runIds: readonly string[]): boolean {
    return !runIds.some((id) => this.#runs.has(id)) && this.#jobsFor(runIds).length === 0;
  }

  /** Whether coordinating work holds back any of these runs. */
  isHeld(runIds: readonly string[]): boolean {
    return this.#jobsFor(runIds).some((job) => this.#coordinating.has(job));
  }

  /** Resolves when the run's processes are gone and its work is saved. */
  async stop(runId: string, ending: Ending): Promise<void> {
    const job = this.#runs.get(runId);
    if (job) this.#logStop(this.#abort(runId, job, ending), runId);
    await job?.done;
  }

  /** Stops a run's children, or everything if no run is given. */
  async stopAll(ending: Ending, parentId?: string): Promise<void> {
    await drain(() => {
      const jobs = [...this.#coordinating.keys(), ...this.#runs.values()].filter(
        (job) => parentId === undefined || job.parentId === parentId,
      );
      const runs = [...this.#runs].filter(([, job]) => jobs.includes(job));
      const stopped = runs.flatMap(([id, job]) => this.#abort(id, job, ending));
      for (const { controller } of jobs) controller.abort(ending);
      this.#logStop(stopped);
      return jobs;
    });
  }

  /** Stops these runs, all below them, and the work that holds them. `runIds` is called again until none is left. */
  async stopSome(runIds: () => readonly string[], ending: Ending): Promise<void> {
    await drain(() => {
      const ids = runIds();
      const stopped = [...this.#runs].flatMap(([id, job]) => (ids.includes(id) ? this.#abort(id, job, ending) : []));
      const jobs = this.#jobsFor(ids);
      for (const { controller } of jobs) controller.abort(ending);
      this.#logStop(stopped);
      return jobs;
    });
  }

  /**
   * Aborts the whole subtree at once, so that none of it sends another request while its parent winds down. Returns the
   * runs that had not been aborted before.
   */
  #abort(runId: string, job: Job, ending: Ending): string[] {
    const stopped = job.controller.signal.aborted ? [] : [runId];
    job.controller.abort(ending);
    for (const own of this.#coordinating.keys()) if (own.parentId === runId) own.controller.abort(ending);
    for (const [id, child] of this.#runs) if (child.parentId === runId) stopped.push(...this.#abort(id, child, ending));
    return stopped;
  }

  /** A Stop goes ahead even if it cannot be logged. */
  #logStop(runIds: string[], target?: string): void {
    if (runIds.length === 0 || this.#journal.fault) return;
    try {
      this.#journal.append({ type: 'runs_stopped', runIds, target });
    } catch (error) {
      logFault(error);
    }
  }

  #jobsFor(runIds: readonly string[]): Job[] {
    const wanted = new Set(runIds);
    const holding = [...this.#coordinating]
      .filter(([, holds]) => holds.some((id) => wanted.has(id)))
      .map(([job]) => job);
    return [...runIds.flatMap((id) => this.#runs.get(id) ?? []), ...holding];
  }

  #start(runId: string, launch: Launch): void {
    const controller = new AbortController();
    // The start is deferred, so that the whole batch is known before any of its runs looks for its dependencies.
    const done = Promise.resolve()
      .then(() => this.#execute(runId, launch, controller))
      .catch((error: unknown): Outcome => ({ state: 'failed', reason: messageOf(error), summary: '' }))
      .then((outcome) => {
        this.#runs.delete(runId);
        try {
          this.#journal.append({
            type: 'run_ended',
            runId,
            ...outcome,
            clockMs: this.#journal.spending.usedBy(runId).clockMs,
          });
        } finally {
          this.#onSettled([runId]);
        }
      })
      .catch(logFault);
    this.#runs.set(runId, { parentId: this.#journal.run(runId).parentId, controller, done });
  }
}

/** Waits until no job is left. New jobs can start during the wait, so the list is read again each time. */
async function drain(jobs: () => Job[]): Promise<void> {
  for (let left = jobs(); left.length > 0; left = jobs()) await Promise.all(left.map(({ done }) => done));
}

export const STOPPED_BY_USER = new Ending('aborted', 'Stopped by the user.', 'stopped');
export const INTERRUPTED = new Ending('aborted', 'Interrupted: Muster closed while it was under way.', 'interrupted');
