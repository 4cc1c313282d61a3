import type { Start } from '../../../src-shared/log/events';
import { quotedName } from '../../../src-shared/log/run-names';
import { isActive, isUnlanded, mayPassWithOthers, type Run } from '../../../src-shared/log/runs';
import type { Selection } from '../../../src-shared/log/selection';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Scheduler } from '../runs/scheduler';
import type { Workspaces } from '../runs/work/workspaces';
import { groupsToTry, isOutdated } from './held-work';
import { landTogether, requireTogether } from './land-together';
import { rivalsOf, settingAside } from './landing-receipt';
import type { MergeQueue } from './merge-queue';
import { landPart, requireBelowLanded, requireSameWork } from './parts/land-part';
import { split } from './parts/part';
import { requireWorkToLand } from './refusals';
import { builtOn, discarding, holdOf, logMoves, move, recordWait } from './transitions';
import { afterTrying, type LandRequest, type Tried } from './try-landing';
import { UnderWay } from './under-way';
import type { Return } from './verify/verdicts';

const RETURNED = {
  conflict: 'It went back to its author to settle a conflict',
  verify: 'It went back to its author because verify failed',
};

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  scheduler: Scheduler;
  queue: MergeQueue;
  tryouts: { requireSaved(runIds: readonly string[]): Promise<void> };
  tryLanding(runs: readonly Run[], request: LandRequest): Promise<Tried>;
}

/** Decides what lands when, and logs it. The merge queue decides what is tried together, and `worktrees` writes it. */
export class Landings {
  readonly #uses: Uses;
  readonly #underWay = new UnderWay();

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /**
   * Lands the work of a live run that has finished, whose last words are `answer`. If the landing sends the work back,
   * this returns the state to work on again. The user's Land does not cover what the run has changed since, so in a
   * mode with review those changes wait for another.
   */
  async landOwn(runId: string, answer: string, signal: AbortSignal): Promise<Start | undefined> {
    const { journal, workspaces } = this.#uses;
    const run = journal.run(runId);
    if (!isUnlanded(run)) return undefined;
    if (run.returnedFor && run.landing.state === 'pending' && !workspaces.landsByItself(run)) {
      const note = `${RETURNED[run.returnedFor]}, and has changed, so it waits for review. The author says: ${oneLine(answer, 400)}`;
      recordWait(journal, runId, { state: 'pending', note });
      return undefined;
    }
    try {
      // While a conflict is unsettled, the run's change is still the one that was asked to land.
      const isAsBefore = run.returnedFor === 'conflict' && run.landing.state === 'conflict';
      const back = await this.#land(runId, { signal, unasked: !isAsBefore || workspaces.landsByItself(run) });
      return back && this.#logReturn(runId, back);
    } catch (error) {
      signal.throwIfAborted();
      if (isUnlanded(journal.run(runId)))
        recordWait(journal, runId, { state: 'pending', note: `It could not land: ${messageOf(error)}` });
      return undefined;
    }
  }

  /** Lands ended runs. One that cannot land does not block the rest, and those that verify holds are tried as one. */
  async land(runIds: readonly string[], request: LandRequest): Promise<void> {
    const { journal, tryouts } = this.#uses;
    await tryouts.requireSaved(runIds);
    const listed = [...new Set(runIds)].map((id) => journal.run(id));
    if (request.together && listed.length > 1) return this.#landTogether(listed, request);
    const runs = listed.filter((run) => isBestOf(listed, run));
    // Only the user can accept a warning, and only when landing the single run whose warning they have seen.
    const isTheirs = listed.length === 1 && !request.unasked && request.turnId === undefined;
    const accepted = isTheirs ? listed[0]?.landing.warning : undefined;
    const errors: unknown[] = [];
    const returns = new Map<string, { back: Return | undefined; change: Run['change'] }>();
    const landOne = async (id: string): Promise<void> => {
      try {
        request.signal.throwIfAborted();
        const back = await this.#landEnded(id, { ...request, accepted });
        // A run that failed verify is not sent back yet, because the rest of the list may still fix the failure.
        if (back?.cause === 'conflict') this.sendBack(id, back);
        else returns.set(id, { back, change: journal.run(id).change });
      } catch (error) {
        errors.push(error);
      }
    };
    for (const wave of wavesOf(runs)) {
      // A run may already have landed, following an earlier run of the list that it built on.
      const due = wave.filter(({ id }) => listed.length === 1 || isUnlanded(journal.run(id)));
      await Promise.all(due.map(({ id }) => landOne(id)));
    }
    const ids = runs.map(({ id }) => id);
    if (ids.length > 1) await this.#retryHeld(ids, landOne, request).catch((error: unknown) => errors.push(error));
    for (const [id, { back, change }] of request.signal.aborted ? [] : returns) {
      const run = journal.run(id);
      const isAsItFailed = run.landing.state === 'verify_failed' && run.change === change;
      if (back && isAsItFailed && this.isIdle(run)) this.sendBack(id, back);
    }
    if (errors.length) throw errors[0];
  }

  /** Lands some files and hunks of an ended run's work. A selection that leaves nothing out is an ordinary landing. */
  async landSelected(runId: string, selection: Selection, request: LandRequest): Promise<void> {
    const { journal, project, tryouts } = this.#uses;
    await tryouts.requireSaved([runId]);
    const requireReady = (): Run => {
      const run = this.#readyToLand(runId);
      requireSameWork(run, selection);
      return run;
    };
    const { change } = requireReady();
    const halves = change && (await split(project.folder(), change, selection));
    // Anything may have happened to the run while its change was split.
    const run = requireReady();
    if (!halves?.rest.files.length) return this.land([runId], request);
    if (!request.anyway) requireBelowLanded(journal, run);
    await this.#queued(run, request.signal, (signal) => landPart(this.#uses, run, halves, { ...request, signal }));
  }

  /** Gives the held work among these ended runs another chance, now that the others have landed or are held too. */
  async retryHeld(runIds: readonly string[], signal: AbortSignal): Promise<void> {
    const request = { signal, unasked: true };
    await this.#retryHeld(runIds, (id) => this.land([id], request), request);
  }

  /** Resumes an ended run to fix its landing. Its new work waits for review, unless the mode lands work by itself. */
  sendBack(runId: string, back: Return): boolean {
    const { scheduler, project } = this.#uses;
    if (!project.settings().delegation.enabled) return false;
    scheduler.resume(runId, { rework: this.#logReturn(runId, back) });
    return true;
  }

  /** Discards a run's work even if it is in the merge queue. The changes that were verified with it go on without it. */
  async callOffAndDiscard(runId: string): Promise<void> {
    if (!isActive(this.#uses.journal.run(runId))) await this.#underWay.callOff(runId);
    this.discard(runId);
  }

  discard(runId: string): void {
    const { journal } = this.#uses;
    const run = journal.run(runId);
    this.requireIdle(run);
    if (!isUnlanded(run))
      throw new ProblemError(`${quotedName(run)} has no work to discard: its landing is ${run.landing.state}.`);
    logMoves(journal, [discarding(journal, run)]);
  }

  /** Discards attempts that lost. Their changes are kept, so that the user can still pick one. */
  setAside(runIds: readonly string[]): void {
    const { journal } = this.#uses;
    const idle = runIds.filter((id) => !this.#underWay.has(id)).map((id) => journal.run(id));
    const moves = settingAside(journal, idle);
    if (moves.length > 0) logMoves(journal, moves);
  }

  /** Runs `work` on the landings of ended runs, and keeps anything else from touching those landings meanwhile. */
  alone<Value>(runIds: readonly string[], work: () => Promise<Value>): Promise<Value> {
    for (const id of runIds) this.requireIdle(this.#uses.journal.run(id));
    return this.#underWay.track(runIds, work());
  }

  isIdle(run: Run): boolean {
    return !isActive(run) && !this.#underWay.has(run.id);
  }

  requireIdle(run: Run): void {
    this.#underWay.requireIdle(run);
  }

  /** Resolves when nothing is landing in this run's worktree. */
  idle(parentId: string): Promise<void> {
    return this.#underWay.ended((id) => this.#uses.journal.run(id).parentId === parentId);
  }

  async #retryHeld(
    runIds: readonly string[],
    landOne: (id: string) => Promise<void>,
    { signal, unasked }: LandRequest,
  ): Promise<void> {
    const { journal } = this.#uses;
    // Each run is retried at most once, so that a long list costs a bounded number of verify runs.
    for (const untried = new Set(runIds); ;) {
      signal.throwIfAborted();
      const due = [...untried].filter((id) => this.#isHeld(journal.run(id)) && isOutdated(journal, id, runIds));
      if (due.length === 0) break;
      for (const id of due) untried.delete(id);
      const results = await Promise.allSettled(due.map(landOne));
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    }
    const idle = runIds.map((id) => journal.run(id)).filter((run) => this.isIdle(run));
    for (const group of groupsToTry(journal, idle)) {
      signal.throwIfAborted();
      // An earlier group may have landed, or the user may have acted meanwhile.
      const runs = group.map((id) => journal.run(id));
      if (runs.every((run) => isUnlanded(run) && !isActive(run))) await this.#landTogether(runs, { signal, unasked });
    }
  }

  #isWanted(run: Run, { unasked }: LandRequest): boolean {
    return !unasked || this.#uses.workspaces.landsByItself(run);
  }

  #isHeld(run: Run): boolean {
    return mayPassWithOthers(run) && !this.#underWay.has(run.id);
  }

  async #landTogether(runs: readonly Run[], request: LandRequest): Promise<void> {
    const { journal, workspaces } = this.#uses;
    if (!runs.every((run) => this.#isWanted(run, request))) return;
    const ids = runs.map(({ id }) => id);
    for (const id of ids) this.requireIdle(journal.run(id));
    requireTogether(journal, workspaces, runs);
    await this.#underWay.trackLanding({ own: ids }, request.signal, (signal) =>
      landTogether(this.#uses, runs, { ...request, signal }),
    );
    for (const id of ids) if (journal.run(id).landing.state === 'landed') await this.#landFollowers(id, request);
  }

  #logReturn(runId: string, { cause, message, start }: Return): Start {
    const { journal } = this.#uses;
    journal.append({ type: 'landing_returned', runId, cause });
    journal.append({ type: 'message', runId, origin: 'app', text: message });
    return start;
  }

  #readyToLand(runId: string): Run {
    const { journal } = this.#uses;
    const run = journal.run(runId);
    this.requireIdle(run);
    requireWorkToLand(journal, run);
    for (const rival of rivalsOf(journal, run)) this.requireIdle(rival);
    return run;
  }

  async #landEnded(runId: string, request: LandRequest): Promise<Return | undefined> {
    const { journal } = this.#uses;
    const run = this.#readyToLand(runId);
    if (run.landing.followUpDiscarded) logMoves(journal, [move('takeUpFollowUp', run, { state: 'pending' })]);
    const back = await this.#land(runId, request);
    return request.side ? undefined : back;
  }

  async #land(runId: string, request: LandRequest): Promise<Return | undefined> {
    const { journal, project } = this.#uses;
    const run = journal.run(runId);
    const replaces = rivalsOf(journal, run).some(({ landed }) => landed.length > 0);
    if (!this.#isWanted(run, request) || (replaces && request.unasked)) return undefined;
    const hold = request.anyway ? null : holdOf(journal, run, true);
    if (hold) recordWait(journal, runId, hold);
    if (hold || !run.change) return undefined;

    const left = await this.#queued(run, request.signal, async (signal) => {
      const after = afterTrying(run, await this.#uses.queue.take(run, { ...request, signal }));
      if (after) recordWait(journal, runId, { warning: request.accepted, ...after.landing });
      return after ?? 'landed';
    });
    if (!left) return undefined;
    if (left === 'landed') {
      await this.#landFollowers(runId, request);
      return undefined;
    }
    // A run that replaces a landed rival would start from a folder without the rival's work, and undo that unnoticed.
    if (!left.back || replaces || request.signal.aborted) return undefined;
    const branch = await project.folder().head();
    // The user may have discarded the work meanwhile.
    return isUnlanded(journal.run(runId)) ? { ...left.back, start: { ...left.back.start, branch } } : undefined;
  }

  async #landFollowers(runId: string, { signal, unasked, turnId }: LandRequest): Promise<void> {
    const { journal, workspaces } = this.#uses;
    const follow = async ({ id }: Run): Promise<void> => {
      const run = journal.run(id);
      if (signal.aborted || !isUnlanded(run) || !this.isIdle(run)) return;
      if (run.landing.approved && workspaces.destinationOf(run) === run.parentId) {
        await this.#landFollower(id, { signal, unasked, turnId });
      } else if (run.landing.held) recordWait(journal, id, holdOf(journal, run, false) ?? { state: 'pending' });
    };
    await Promise.all(builtOn(journal, runId).map(follow));
  }

  async #landFollower(runId: string, request: LandRequest): Promise<void> {
    const { journal } = this.#uses;
    try {
      const back = await this.#landEnded(runId, request);
      if (back) this.sendBack(runId, back);
    } catch (error) {
      if (isUnlanded(journal.run(runId)))
        recordWait(journal, runId, { state: 'pending', note: `It could not land: ${messageOf(error)}` });
    }
  }

  /** Tracks a run's way through the merge queue. Resolves with null if a discard calls it off. */
  #queued<Value>(run: Run, stop: AbortSignal, take: (signal: AbortSignal) => Promise<Value>): Promise<Value | null> {
    const { journal } = this.#uses;
    const others = rivalsOf(journal, run).map(({ id }) => id);
    return this.#underWay.trackLanding({ own: [run.id], others }, stop, (signal) =>
      take(signal).catch((error: unknown) => {
        journal.append({ type: 'run_activity', runId: run.id, activity: null });
        throw error;
      }),
    );
  }
}

/**
 * Sorts runs into the lists that join the queue together. Work comes after what it built on, and held work comes last,
 * because the other changes may be what it needs in order to pass.
 */
function wavesOf(runs: readonly Run[]): Run[][] {
  const depthOf = ({ change }: Run): number => change?.builtOn.length ?? 0;
  const sorted = runs.toSorted(
    (a, b) => Number(mayPassWithOthers(a)) - Number(mayPassWithOthers(b)) || depthOf(a) - depthOf(b),
  );
  return [...Map.groupBy(sorted, (run) => `${mayPassWithOthers(run)} ${depthOf(run)}`).values()];
}

/** Of several attempts in one list, only the best lands. */
function isBestOf(runs: readonly Run[], run: Run): boolean {
  if (run.group?.kind !== 'attempts') return true;
  const attempts = runs.filter(({ group }) => group?.kind === 'attempts' && group.id === run.group?.id);
  return attempts.toSorted((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE))[0] === run;
}
