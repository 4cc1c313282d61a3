import type { Request } from '../../src-shared/ipc';
import {
  isActive,
  isUnjudged,
  isUnlanded,
  landedInProject,
  type Landing,
  mayPassWithOthers,
  type Run,
} from '../../src-shared/runs';
import { listSome } from '../../src-shared/text';

export type Standing =
  | Exclude<Landing['state'], 'none'>
  | 'in_parent'
  | 'held'
  | 'unjudged'
  | 'ruled_out'
  | 'approved'
  | 'working'
  | 'unchanged';

/** Where a run's work stands, in finer steps than its landing's state. */
export function standingOf(run: Run): Standing {
  const { state, held, approved, verification } = run.landing;
  if (isActive(run)) return 'working';
  if (state === 'none' || state === 'landed') {
    const last = run.landed.at(-1);
    if (!last) return state === 'none' ? 'unchanged' : state;
    return last.inProject ? 'landed' : 'in_parent';
  }
  if (state === 'discarded' && verification?.outcome === 'failed') return 'ruled_out';
  if (isUnjudged(run.landing)) return 'unjudged';
  if (state === 'pending' && held) return 'held';
  return state === 'pending' && approved ? 'approved' : state;
}

export type LandingAction = { label: string; primary?: boolean } & (
  | { command: 'landing.land'; options?: Pick<Request<'landing.land'>, 'anyway' | 'side'> }
  | { command: 'landing.discard' | 'landing.undo' }
);

const DISCARD: LandingAction = { label: 'Discard', command: 'landing.discard' };
const LAND_ANYWAY: LandingAction = { label: 'Land anyway', command: 'landing.land', options: { anyway: true } };

export function landingActions(run: Run): LandingAction[] {
  const actions = actionsOnLatest(run);
  if (isActive(run) || landedInProject(run).length === 0) return actions;
  return [...actions, { label: standingOf(run) === 'landed' ? 'Undo' : 'Undo earlier work', command: 'landing.undo' }];
}

function actionsOnLatest(run: Run): LandingAction[] {
  const attempt = run.group?.kind === 'attempts';
  switch (standingOf(run)) {
    case 'pending':
      return [
        { label: attempt ? 'Land this one' : 'Land', command: 'landing.land', primary: !attempt || run.rank === 1 },
        DISCARD,
      ];
    case 'approved':
      return [DISCARD];
    case 'held':
      return [LAND_ANYWAY, DISCARD];
    case 'unjudged':
    case 'verify_failed':
      return [{ label: 'Verify and land', command: 'landing.land' }, LAND_ANYWAY, DISCARD];
    case 'ruled_out':
      // A plain Land would only fail again.
      return [LAND_ANYWAY];
    case 'conflict':
      return [
        { label: 'Retry landing', command: 'landing.land' },
        { label: 'Keep my lines', command: 'landing.land', options: { side: 'user' } },
        { label: "Take the subagent's", command: 'landing.land', options: { side: 'subagent' } },
        DISCARD,
      ];
    case 'discarded':
    case 'undone':
      return [{ label: attempt ? 'Land this one' : 'Land after all', command: 'landing.land' }];
    case 'landed':
    case 'in_parent':
    case 'working':
    case 'unchanged':
      return [];
  }
}

/** Whether work of the run's is in a folder without having passed the verify command. */
export function hasUnverified(run: Run): boolean {
  return run.landed.some(({ unverified }) => unverified);
}

export function describeNotLanded({ change }: Run): string | undefined {
  if (!change?.notLanded?.length) return undefined;
  return `Not landed: its changes to ${listSome(change.notLanded)}, which git ignores. Yours are as they were.`;
}

export function hasChanges(run: Run): boolean {
  return !!run.change?.files.length || run.landed.length > 0;
}

/** A worker's change that went into its parent's worktree, or lost to one that did, is reviewed as the parent's. */
function isSettledByParent(run: Run): boolean {
  if (run.parentId === null || isUnlanded(run) || landedInProject(run).length > 0) return false;
  return run.landed.length > 0 || run.group?.kind === 'attempts';
}

/** What the Changes tab lists. Clearing a card hides none of it, so that it can still be landed or undone. */
export function runsWithChanges(runs: readonly Run[]): Run[] {
  return runs.filter((run) => hasChanges(run) && !isSettledByParent(run));
}

/** What "Land all" lands: finished work that waits only for a yes, and of rival attempts only the best. */
export function readyToLand(runs: readonly Run[]): Run[] {
  return runs.filter(
    (run) =>
      run.parentId === null &&
      run.state === 'completed' &&
      standingOf(run) === 'pending' &&
      (run.group?.kind !== 'attempts' || run.rank === 1),
  );
}

/** Says what joint landing can do for held work. Company is no cure where verify could not run. */
export function describeHeld(held: readonly Run[]): string {
  const wasJudged = held.every(({ landing }) => landing.verification?.outcome !== 'could_not_run');
  return wasJudged ? `${held.length} held changes may pass only together.` : `Verify holds ${held.length} changes.`;
}

/** The work that verify holds, which may pass once other work has landed, or together. */
export function heldByVerify(runs: readonly Run[]): Run[] {
  return runs.filter((run) => run.parentId === null && mayPassWithOthers(run));
}
