import { quotedName } from '../../../src-shared/log/run-names';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';

interface Busy {
  work: Promise<unknown>;
  /** This is absent if the run is only affected by the work, or if the work cannot be called off. */
  controller?: AbortController;
}

/** Knows which runs' landings are being worked on, so that nothing else touches them meanwhile. */
export class UnderWay {
  readonly #byRun = new Map<string, Busy>();

  has(runId: string): boolean {
    return this.#byRun.has(runId);
  }

  requireIdle(run: Run): void {
    if (isActive(run))
      throw new ProblemError(`${quotedName(run)} is still ${run.state}. Wait for it, or stop it first.`);
    if (this.has(run.id)) throw new ProblemError(`${quotedName(run)} is landing now. Wait for that to end.`);
  }

  /** Marks the runs as busy until the work ends. */
  async track<Value>(runIds: readonly string[], work: Promise<Value>): Promise<Value> {
    for (const id of runIds) this.#byRun.set(id, { work });
    try {
      return await work;
    } finally {
      for (const id of runIds) if (this.#byRun.get(id)?.work === work) this.#byRun.delete(id);
    }
  }

  /** Tracks the landing of `own`, which also affects `others`. Resolves with null if it is called off in time. */
  async trackLanding<Value>(
    { own, others = [] }: { own: readonly string[]; others?: readonly string[] },
    stop: AbortSignal,
    land: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value | null> {
    const controller = new AbortController();
    const work = land(AbortSignal.any([stop, controller.signal]));
    const tracked = this.track([...own, ...others], work);
    for (const id of own) this.#byRun.set(id, { work, controller });
    return tracked.catch((error: unknown) => {
      if (controller.signal.aborted && !stop.aborted) return null;
      throw error;
    });
  }

  /** Calls off the run's own landing, if one is under way, and waits for it to end. A write that has begun is finished. */
  async callOff(runId: string): Promise<void> {
    const { work, controller } = this.#byRun.get(runId) ?? {};
    if (!controller) return;
    controller.abort();
    await Promise.allSettled([work]);
  }

  /** Resolves when the work on these runs' landings has ended. */
  async ended(isMeant: (runId: string) => boolean): Promise<void> {
    await Promise.allSettled([...this.#byRun].flatMap(([id, { work }]) => (isMeant(id) ? [work] : [])));
  }
}
