import { isGivenUp, isUnjudged, type Run } from './runs';

/** Whether a quit or a crash ended the run, and nobody had stopped it before that. */
export function wasInterrupted({ state, code, stopped }: Run): boolean {
  return state === 'aborted' && code === 'interrupted' && stopped !== 'alone';
}

/** Whether the run ended for no reason of its own: with all the others, with its parent, or for a dependency. */
export function wasCutShort(run: Run): boolean {
  return run.state === 'aborted' && run.stopped !== 'alone' && !isGivenUp(run);
}

/** Whether "Retry failed" resumes the run. That button leaves alone a run that was stopped. */
export function hasFailed(run: Run): boolean {
  return run.state === 'failed' || run.state === 'timed_out' || wasInterrupted(run);
}

/** Whether an attempt can be chosen. */
export function isCandidate(run: Run): boolean {
  const { state, landing } = run;
  return state === 'completed' && !isGivenUp(run) && (landing.state !== 'verify_failed' || isUnjudged(landing));
}

/** Whether neither a judge nor the user has chosen among these attempts. */
export function isUndecided(attempts: readonly Run[]): boolean {
  return attempts.every(({ rank, landing }) => rank === null && landing.state !== 'landed');
}

/** Returns the runs that pass `test`, and each finished attempt that has no unfinished judge to be resumed through. */
export function withUnjudged(batch: readonly Run[], test: (run: Run) => boolean): Run[] {
  const withJudge = new Set(
    batch.flatMap(({ group, state }) => (group?.kind === 'judge' && state !== 'completed' ? group.id : [])),
  );
  return batch.filter(
    (run) => test(run) || (run.group?.kind === 'attempts' && isCandidate(run) && !withJudge.has(run.group.id)),
  );
}
