import { isCandidate, isUndecided } from '../../../src-shared/log/resuming';
import { isActive, isGivenUp, isUnlanded, type Run } from '../../../src-shared/log/runs';
import { newId } from '../../storage/ids';
import type { Journal } from '../conversation/journal';
import type { Landings } from '../landings/landings';
import type { BackgroundVerify } from '../landings/verify/background-verify';
import type { OpenProject } from '../projects/open-project';
import { restart } from './briefing';
import type { Assigner } from './delegation/assigner';
import type { Parent } from './delegation/parent';
import { idsOf } from './delivery';
import { hasSeen, judgeSpec, rankingIn } from './judge';
import type { Scheduler } from './scheduler';
import type { Workspaces } from './work/workspaces';

/** Returns the attempts in the contest of this attempt or judge. Any other run has none. */
export function attemptsOf(journal: Journal, run: Run): Run[] {
  return membersOf(journal, run, 'attempts');
}

function membersOf(journal: Journal, { group }: Run, kind: 'attempts' | 'judge'): Run[] {
  if (!group || group.kind === 'fan-out') return [];
  return journal.runsWhere((run) => run.group?.kind === kind && run.group.id === group.id);
}

interface Judging {
  parent: Parent;
  ids: readonly string[];
  /** The judge's run gets this id, if a new judge is needed. */
  judgeId: string;
  signal: AbortSignal;
}

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  scheduler: Scheduler;
  landings: Landings;
  verifying: BackgroundVerify;
  assigner: Assigner;
  parentOf(run: Run): Parent;
}

/** A contest is several attempts at one task, of which the best is chosen and landed. */
export class Contests {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Whether the run belongs to a contest whose best attempt has yet to be chosen, or to be landed. */
  isOpen(run: Run): boolean {
    const attempts = attemptsOf(this.#uses.journal, run);
    return attempts.length > 0 && (isUndecided(attempts) || this.#bestToLand(attempts) !== undefined);
  }

  /** Returns the chosen attempt if it has yet to land, as after a crash, and the user has not dealt with it. */
  #bestToLand(attempts: readonly Run[]): Run | undefined {
    const { journal, workspaces } = this.#uses;
    const best = attempts.find(({ rank }) => rank === 1);
    if (!best || !workspaces.landsByItself(best) || attempts.some(({ landed }) => landed.length > 0)) return undefined;
    const wasSettled = journal
      .eventsOf(best.id)
      .some((event) => event.type === 'landing_changed' && ['landed', 'discarded'].includes(event.landing.state));
    const isDue = best.state === 'completed' ? best.landing.state === 'pending' : isUnlanded(best);
    return isDue && !wasSettled ? best : undefined;
  }

  /** Continues the judging that a Stop, a failure or a crash ended, unless judging is already under way. */
  resumeJudging(run: Run): void {
    const { journal, scheduler } = this.#uses;
    const ids = idsOf(attemptsOf(journal, run));
    if (!scheduler.isHeld(ids)) this.judgeAttempts(this.#uses.parentOf(run), ids);
  }

  /** Starts the judging. The attempts and their judge are unsettled until it ends, so reports and dependents wait. */
  judgeAttempts(parent: Parent, ids: readonly string[]): void {
    const { journal, scheduler } = this.#uses;
    const [first = ''] = ids;
    const judgeId = newId();
    const holds = [...ids, ...idsOf(membersOf(journal, journal.run(first), 'judge')), judgeId];
    void scheduler.coordinate(parent.id, holds, (signal) => this.#judge({ parent, ids, judgeId, signal }));
  }

  /** Best of N: the verify command filters the attempts, a judge ranks the rest, and the first goes on to land. */
  async #judge(judging: Judging): Promise<void> {
    const { journal, scheduler, landings } = this.#uses;
    const { ids, signal } = judging;
    const attempts = (): Run[] => ids.map((id) => journal.run(id));
    await scheduler.ended(ids);
    const best = attempts().find(({ rank }) => rank === 1)?.id ?? (await this.#choose(judging));
    signal.throwIfAborted();
    if (!best) return;
    landings.setAside(ids.filter((id) => id !== best));
    if (this.#bestToLand(attempts())?.state === 'completed') {
      await landings.land([best], { signal, unasked: true });
      await scheduler.ended([best]);
    }
  }

  async #choose(judging: Judging): Promise<string | undefined> {
    const { journal, verifying } = this.#uses;
    const { ids, signal } = judging;
    for (const id of ids) {
      signal.throwIfAborted();
      await verifying.verifyAttempt(journal.run(id), signal);
    }
    const candidates = candidatesAmong(ids.map((id) => journal.run(id)));
    const [first] = candidates;
    if (!first?.group) return undefined;

    const ranking = candidates.length === 1 ? [first.id] : await this.#rank(judging, first, candidates);
    signal.throwIfAborted();
    // The user may have landed or discarded an attempt meanwhile, and that outranks the judge.
    const picked = ids.filter((id) => journal.run(id).landed.length > 0);
    const standing = [...new Set([...picked, ...ranking.filter((id) => !isGivenUp(journal.run(id)))])];
    if (standing.length > 0) journal.append({ type: 'attempts_ranked', groupId: first.group.id, ranking: standing });
    return standing[0];
  }

  /** Has a judge rank the candidates. With no verdict nothing is chosen, and the user picks or resumes the judge. */
  async #rank(judging: Judging, first: Run, candidates: readonly Run[]): Promise<string[]> {
    const { journal, project, scheduler, assigner } = this.#uses;
    judging.signal.throwIfAborted();
    const earlier = membersOf(journal, first, 'judge').findLast((run) => hasSeen(journal, run, candidates));
    if (!earlier) {
      const spec = await judgeSpec(assigner, project.folder(), judging.parent, first, candidates);
      // A Stop may have come while the diffs were read.
      judging.signal.throwIfAborted();
      scheduler.submit([{ ...spec, id: judging.judgeId, turnId: latestPayer(journal, candidates) }]);
    } else if (earlier.state !== 'completed' && !isActive(earlier)) restart(journal, scheduler, earlier);
    const id = earlier?.id ?? judging.judgeId;
    await scheduler.ended([id]);
    const { state, summary } = journal.run(id);
    const ranking = state === 'completed' ? rankingIn(summary) : [];
    return ranking.filter((ranked) => idsOf(candidates).includes(ranked));
  }
}

/** Attempts that verify could not judge compete only if none passed. The gate still holds back the best of them. */
function candidatesAmong(attempts: readonly Run[]): Run[] {
  const standing = attempts.filter(isCandidate);
  const anyPassed = standing.some(({ landing }) => landing.verification?.outcome === 'passed');
  return anyPassed
    ? standing.filter(({ landing }) => (landing.verification?.outcome ?? 'passed') === 'passed')
    : standing;
}

/** Returns the turn that pays for the judge, which is the turn in which an attempt was last started or resumed. */
function latestPayer(journal: Journal, attempts: readonly Run[]): string {
  const latest = attempts.toSorted((a, b) => (a.spans.at(-1)?.start ?? 0) - (b.spans.at(-1)?.start ?? 0)).at(-1);
  return journal.spending.payer(latest?.id ?? null);
}
