import { isCandidate, wasCutShort, wasInterrupted, withUnjudged } from '../../../src-shared/log/resuming';
import { isActive, type Run } from '../../../src-shared/log/runs';
import type { Journal } from '../conversation/journal';
import { attemptsOf, type Contests } from './contests';
import { dependenciesOf } from './dependencies';
import type { Scheduler } from './scheduler';

interface Uses {
  journal: Journal;
  scheduler: Scheduler;
  contests: Contests;
}

/** The runs and contests that a Resume continues. */
export interface ResumePlan {
  runs: Run[];
  /** This holds one run from each contest whose judging continues. */
  contests: Run[];
}

/** Whether the run was cut short with its parent. The parent resumes it, once there is a worktree for it to land in. */
export function followsParent(run: Run): boolean {
  return run.parentId !== null && !run.delivered && wasCutShort(run);
}

/** Returns the runs of this batch, or of the parent's, that one crash or quit ended. A strategy has its own Retry. */
export function interruptedWith(journal: Journal, run: Run): Run[] {
  if (!wasInterrupted(run) || run.role) return [];
  const parent = run.parentId === null ? null : journal.run(run.parentId);
  if (parent && wasInterrupted(parent)) return interruptedWith(journal, parent);
  const batch = journal.runsWhere(({ batchId }) => batchId === run.batchId);
  return withUnjudged(batch, (other) => wasInterrupted(other) && wasCutShort(other));
}

/**
 * The `named` runs are resumed, with whatever they still depend on. The `offered` runs, and those that ended only
 * because a resumed run had not completed, are resumed too if all their dependencies can be met.
 */
export function planResume(uses: Uses, named: readonly Run[], offered: readonly Run[] = []): ResumePlan {
  const { journal, scheduler } = uses;
  const runs = new Set<string>();
  const contests = new Map<string, Run>();

  const joinContest = (run: Run): boolean => {
    if (!run.group || !uses.contests.isOpen(run)) return false;
    if (contests.has(run.group.id)) return true;
    contests.set(run.group.id, run);
    const attempts = attemptsOf(journal, run);
    const best = attempts.find(({ rank }) => rank === 1);
    (best ? [best] : attempts).filter(wasCutShort).forEach(take);
    return true;
  };
  const take = (run: Run): void => {
    if (isActive(run) || runs.has(run.id)) return;
    // The judging starts its own judge, and needs nothing more of an attempt that has completed.
    const onlyJudging = run.group?.kind === 'judge' || run.state === 'completed';
    if (onlyJudging && joinContest(run)) return;
    runs.add(run.id);
    joinContest(run);
    for (const dependency of waitsFor(journal, run)) {
      if (dependency.group?.kind === 'attempts') requireAttempts(dependency);
      else if (dependency.state !== 'completed') take(dependency);
    }
  };
  const requireAttempts = (attempt: Run): void => {
    const attempts = attemptsOf(journal, attempt);
    if (!joinContest(attempt) || attempts.some((each) => isCandidate(each) || isComing(each))) return;
    attempts.filter(({ state }) => state !== 'completed').forEach(take);
  };
  const isComing = (run: Run): boolean =>
    runs.has(run.id) || (contests.has(run.group?.id ?? '') && isCandidate(run)) || !scheduler.isSettled([run.id]);
  const canStart = (run: Run): boolean =>
    waitsFor(journal, run).every((dependency) => {
      if (dependency.group?.kind !== 'attempts') return dependency.state === 'completed' || isComing(dependency);
      const attempts = attemptsOf(journal, dependency);
      return attempts.some(isComing) || dependenciesOf(journal, run).some((chosen) => attempts.includes(chosen));
    });

  named.forEach(take);
  for (const run of offered) if (run.state === 'completed') joinContest(run);
  const waiting = journal.runsWhere((run) => wasCutShort(run) && waitsFor(journal, run).length > 0);
  const isFreed = (run: Run): boolean =>
    run.after.some((id) => runs.has(id) || contests.has(journal.run(id).group?.id ?? ''));
  for (let known = -1; known !== runs.size + contests.size;) {
    known = runs.size + contests.size;
    for (const run of [...offered, ...waiting.filter(isFreed)]) {
      if (run.state !== 'completed' && canStart(run)) take(run);
    }
  }

  const isLeftToParent = (run: Run): boolean =>
    followsParent(run) && isAboutToStart(journal, runs, journal.run(run.parentId ?? ''));
  return {
    runs: journal.runsWhere((run) => runs.has(run.id) && !isLeftToParent(run)),
    contests: [...contests.values()].filter(
      ({ parentId }) => parentId === null || !isAboutToStart(journal, runs, journal.run(parentId)),
    ),
  };
}

function isAboutToStart(journal: Journal, planned: ReadonlySet<string>, run: Run): boolean {
  if (planned.has(run.id) || run.state === 'queued') return true;
  return followsParent(run) && isAboutToStart(journal, planned, journal.run(run.parentId ?? ''));
}

/** Returns the dependencies that a run must still wait for. A run that has started once has none. */
function waitsFor(journal: Journal, run: Run): Run[] {
  return run.spans.length === 0 ? run.after.map((id) => journal.run(id)) : [];
}
