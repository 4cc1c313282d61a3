import type { Start } from '../../src-shared/events';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { isActive, isGivenUp, isUnlanded, type Landing, mayPassWithOthers, type Run } from '../../src-shared/runs';
import { listSome } from '../../src-shared/text';
import { nameOf } from './dependencies';
import { landingAfter, mayLand, type Return } from './gate';
import { groupsToTry, isOutdated } from './held-work';
import { attemptLanding, type LandRequest } from './landing-attempt';
import { landsByItself } from './landing-policy';
import { putBack, verifyInPlaceOf } from './landing-swap';
import { landTogether, requireTogether } from './landing-together';
import { describeLanding } from './reports';
import type { Team } from './team';
import { undoRun } from './undo';

/** Decides what lands when, and records it. The queue itself, and all that touches files, is the worktree manager's. */
export class Landings {
  readonly #team: Team;
  /** By run id. */
  readonly #underWay = new Map<string, Promise<unknown>>();
  /** The runs that are resolving a conflict in work that the user has said Land to. */
  readonly #asked = new Set<string>();

  constructor(team: Team) {
    this.#team = team;
  }

  /** For a live run that has finished its work. Returns the state to work on again, if the landing sent it back. */
  async landOwn(runId: string, signal: AbortSignal): Promise<Start | undefined> {
    if (!isUnlanded(this.#team.journal.run(runId))) return undefined;
    try {
      const back = await this.#land(runId, { signal, unasked: !this.#asked.has(runId) });
      // A fix can change anything, the tests included, so the Land that was given does not cover it.
      if (back?.cause === 'verify') this.#asked.delete(runId);
      return back && this.#logReturn(runId, back);
    } catch (error) {
      signal.throwIfAborted();
      this.record(runId, { state: 'pending', note: `It could not land: ${messageOf(error)}` });
      return undefined;
    }
  }

  /** For ended runs. One that cannot land does not keep the others back, and those that verify holds are tried together. */
  async land(runIds: readonly string[], request: LandRequest): Promise<void> {
    const { journal } = this.#team;
    const listed = [...new Set(runIds)].map((id) => journal.run(id));
    if (request.together && listed.length > 1) return this.#landTogether(listed, request);
    const runs = listed.filter((run) => isBestOf(listed, run));
    const errors: unknown[] = [];
    const returns = new Map<string, Return | undefined>();
    const landOne = async (id: string): Promise<void> => {
      request.signal.throwIfAborted();
      try {
        const back = await this.#landEnded(id, request);
        // The author of a failure is not asked to mend it while the rest of the list may yet do so.
        if (back?.cause === 'conflict') this.#sendBackConflict(id, back, request);
        else returns.set(id, back);
      } catch (error) {
        errors.push(error);
      }
    };
    // Held work comes last, since the rest may be what it lacks.
    for (const { id } of runs.toSorted((a, b) => Number(mayPassWithOthers(a)) - Number(mayPassWithOthers(b)))) {
      // It may have followed an earlier one of the list that it built on.
      if (listed.length === 1 || isUnlanded(journal.run(id))) await landOne(id);
    }
    const ids = runs.map(({ id }) => id);
    if (ids.length > 1) await this.#retryHeld(ids, landOne, request).catch((error: unknown) => errors.push(error));
    for (const [id, back] of request.signal.aborted ? [] : returns) {
      const run = journal.run(id);
      if (back && !isActive(run) && run.landing.state === 'verify_failed' && !this.#underWay.has(id))
        this.sendBack(id, back);
    }
    if (errors.length) throw errors[0];
  }

  /** Gives the held work among these ended runs another chance, now that the others have landed or are held too. */
  async retryHeld(runIds: readonly string[], signal: AbortSignal): Promise<void> {
    const request = { signal, unasked: true };
    await this.#retryHeld(runIds, (id) => this.land([id], request), request);
  }

  /** Resumes an ended run to mend its landing. Its new work waits for review, unless the mode lands work by itself. */
  sendBack(runId: string, back: Return): boolean {
    const { scheduler, services } = this.#team;
    if (!services.settings.current().delegation.enabled) return false;
    scheduler.resume(runId, { rework: this.#logReturn(runId, back) });
    return true;
  }

  discard(runId: string): void {
    const run = this.#team.journal.run(runId);
    this.requireIdle(run);
    if (!isUnlanded(run))
      throw new ProblemError(`Run ${runId} has no work to discard: its landing is ${run.landing.state}.`);
    this.record(runId, { state: 'discarded' });
  }

  /** Attempts that lost keep their changes, so that the user can still pick one. */
  setAside(runIds: readonly string[]): void {
    for (const run of runIds.map((id) => this.#team.journal.run(id))) {
      if (!isUnlanded(run) || isActive(run)) continue;
      this.record(run.id, {
        state: 'discarded',
        note: 'Another attempt was chosen.',
        verification: run.landing.verification,
      });
    }
  }

  async undo(runId: string, signal: AbortSignal): Promise<void> {
    this.requireIdle(this.#team.journal.run(runId));
    await this.#track(runId, undoRun(this.#team, runId, signal));
  }

  requireIdle(run: Run): void {
    if (isActive(run)) throw new ProblemError(`Run ${run.id} is still ${run.state}. Wait for it, or stop it first.`);
    if (this.#underWay.has(run.id)) throw new ProblemError(`Run ${run.id} is landing now. Wait for that to end.`);
  }

  /** Resolves when nothing is landing in this run's worktree. */
  async idle(parentId: string): Promise<void> {
    const inFolder = [...this.#underWay].filter(([id]) => this.#team.journal.run(id).parentId === parentId);
    await Promise.allSettled(inFolder.map(([, work]) => work));
  }

  /** Logs a run's new landing, tells a parent that already has its report, and holds what built on it if it is gone. */
  record(runId: string, landing: Landing): void {
    const { journal } = this.#team;
    const run = journal.run(runId);
    journal.append({ type: 'landing_changed', runId, landing });
    if (run.delivered && landing.state !== run.landing.state) {
      const files = listSome(run.change?.files.map(({ path }) => path) ?? []);
      const text = `From the app: the work of run ${nameOf(run)} on ${files} is now ${describeLanding(landing)}${this.#leftWithout(run, landing)}`;
      journal.append({ type: 'message', runId: run.parentId, origin: 'notice', text });
    }
    if (landing.state !== 'discarded' && landing.state !== 'undone') return;
    for (const above of this.#builtOn(runId)) this.record(above.id, this.#hold(above, false) ?? above.landing);
  }

  async #retryHeld(
    runIds: readonly string[],
    landOne: (id: string) => Promise<void>,
    { signal, unasked }: LandRequest,
  ): Promise<void> {
    const { journal } = this.#team;
    // Each is tried alone once more at most, so that a long list costs a bounded number of verify runs.
    for (const id of runIds) {
      signal.throwIfAborted();
      if (this.#isHeld(journal.run(id)) && isOutdated(journal, id, runIds)) await landOne(id);
    }
    const idle = runIds.map((id) => journal.run(id)).filter((run) => !isActive(run) && !this.#underWay.has(run.id));
    for (const group of groupsToTry(journal, idle)) {
      signal.throwIfAborted();
      // An earlier group may have landed, or the user may have acted meanwhile.
      const runs = group.map((id) => journal.run(id));
      if (runs.every((run) => isUnlanded(run) && !isActive(run))) await this.#landTogether(runs, { signal, unasked });
    }
  }

  #isWanted(run: Run, { unasked }: LandRequest): boolean {
    return !unasked || landsByItself(this.#team, run);
  }

  #isHeld(run: Run): boolean {
    return mayPassWithOthers(run) && !this.#underWay.has(run.id);
  }

  async #landTogether(runs: readonly Run[], request: LandRequest): Promise<void> {
    const { journal } = this.#team;
    if (!runs.every((run) => this.#isWanted(run, request))) return;
    for (const run of runs) this.requireIdle(run);
    requireTogether(this.#team, runs);
    const ids = runs.map(({ id }) => id);
    const work = landTogether(this.#team, runs, request);
    await Promise.all(ids.map((id) => this.#track(id, work)));
    for (const run of ids.map((id) => journal.run(id))) {
      if (run.landing.state !== 'landed') continue;
      this.setAside(journal.runsWhere((other) => other.id !== run.id && areRivals(run, other)).map(({ id }) => id));
      await this.#landFollowers(run.id, request);
    }
  }

  /** A Land that met a conflict still stands once the author has resolved it. */
  #sendBackConflict(runId: string, back: Return, { unasked }: LandRequest): void {
    if (!this.sendBack(runId, back) || unasked) return;
    this.#asked.add(runId);
    void this.#team.scheduler.ended([runId]).then(() => this.#asked.delete(runId));
  }

  #logReturn(runId: string, { cause, message, start }: Return): Start {
    const { journal } = this.#team;
    journal.append({ type: 'landing_returned', runId, cause });
    journal.append({ type: 'message', runId, origin: 'app', text: message });
    return start;
  }

  async #landEnded(runId: string, request: LandRequest): Promise<Return | undefined> {
    const { journal } = this.#team;
    const run = journal.run(runId);
    this.requireIdle(run);
    if (run.landing.state === 'landed') throw new ProblemError(`Run ${runId} has already landed.`);
    if (!run.change?.files.length)
      throw new ProblemError(`Run ${runId} changed no files, so there is nothing to land.`);

    const rivals = journal.runsWhere((other) => other.id !== runId && areRivals(run, other));
    for (const rival of rivals) this.requireIdle(rival);
    const chosen = rivals.find(({ landing }) => landing.state === 'landed');
    if (chosen) {
      // It does not go back to its author, whose new work would land on top of the attempt that stays.
      await this.#landInPlaceOf(run, chosen, request);
      if (journal.run(runId).landing.state === 'landed') this.setAside(rivals.map(({ id }) => id));
      return undefined;
    }
    const back = await this.#land(runId, request);
    this.setAside(rivals.map(({ id }) => id));
    return request.side ? undefined : back;
  }

  /** Swaps one attempt for another. Unless the new one lands, the folder keeps the one that it had. */
  async #landInPlaceOf(run: Run, chosen: Run, request: LandRequest): Promise<void> {
    const team = this.#team;
    const { signal, anyway } = request;
    const verification = anyway ? undefined : await this.#track(run.id, verifyInPlaceOf(team, run, chosen, signal));
    if (verification) this.record(run.id, landingAfter(team, verification));
    if (verification && !mayLand(team, verification)) return;
    await this.undo(chosen.id, signal);
    try {
      await this.#land(run.id, request);
    } finally {
      if (team.journal.run(run.id).landing.state !== 'landed') {
        await this.#track(chosen.id, putBack(team, chosen));
        await this.#landFollowers(chosen.id, request);
      }
    }
  }

  async #land(runId: string, request: LandRequest): Promise<Return | undefined> {
    const { journal } = this.#team;
    const run = journal.run(runId);
    if (!this.#isWanted(run, request)) return undefined;
    const hold = request.anyway ? null : this.#hold(run, true);
    if (hold) this.record(runId, hold);
    if (hold || !run.change) return undefined;

    journal.append({ type: 'run_activity', runId, activity: 'landing' });
    const attempt = await this.#track(runId, attemptLanding(this.#team, run, run.change, request)).catch(
      (error: unknown) => {
        journal.append({ type: 'run_activity', runId, activity: null });
        throw error;
      },
    );
    this.record(runId, attempt.landing);
    await attempt.acknowledge?.();
    if (attempt.landing.state === 'landed') await this.#landFollowers(runId, request);
    return request.signal.aborted ? undefined : attempt.back;
  }

  async #landFollowers(runId: string, { signal, unasked }: LandRequest): Promise<void> {
    for (const { id } of this.#builtOn(runId)) {
      const run = this.#team.journal.run(id);
      if (signal.aborted || !isUnlanded(run) || this.#underWay.has(id)) continue;
      if (run.landing.approved && (run.parentId === null || this.#team.workspaces.has(run.parentId))) {
        await this.land([id], { signal, unasked }).catch((error: unknown) =>
          this.record(id, { state: 'pending', note: `It could not land: ${messageOf(error)}` }),
        );
      } else if (run.landing.held) this.record(id, this.#hold(run, false) ?? { state: 'pending' });
    }
  }

  /** Names the landed work that was verified only with this run's, when that is being undone. */
  #leftWithout({ landing }: Run, next: Landing): string {
    if (next.state !== 'undone' || landing.state !== 'landed' || !landing.verification) return '';
    const others = (landing.together?.runIds ?? []).filter((id) => this.#team.journal.run(id).landed.length > 0);
    return others.length > 0 ? `. The work of ${listSome(others)} was verified only together with it.` : '';
  }

  #builtOn(runId: string): Run[] {
    return this.#team.journal.runsWhere(
      (run) => !isActive(run) && isUnlanded(run) && !!run.change?.builtOn.includes(runId),
    );
  }

  /** Why the run cannot land yet, as its landing. Null when all that it built on has landed. */
  #hold(run: Run, approved: boolean): Landing | null {
    const below = (run.change?.builtOn ?? []).map((id) => this.#team.journal.run(id));
    const gone = below.find(isGivenUp);
    if (gone)
      return {
        state: 'pending',
        held: true,
        note: `Held: it built on run ${nameOf(gone)}, which was ${gone.landing.state}.`,
      };
    const waiting = below.find(isUnlanded);
    return waiting
      ? { state: 'pending', approved, note: `It lands after run ${nameOf(waiting)}, which it built on.` }
      : null;
  }

  async #track<Value>(runId: string, work: Promise<Value>): Promise<Value> {
    this.#underWay.set(runId, work);
    try {
      return await work;
    } finally {
      this.#underWay.delete(runId);
    }
  }
}

function areRivals(a: Run, b: Run): boolean {
  return a.group?.kind === 'attempts' && b.group?.kind === 'attempts' && a.group.id === b.group.id;
}

/** Of several attempts in one list, only the best lands. */
function isBestOf(runs: readonly Run[], run: Run): boolean {
  const rivals = runs.filter((other) => areRivals(run, other));
  const [best = run] = rivals.toSorted((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE));
  return best === run;
}
