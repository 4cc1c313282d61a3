import type { Request } from '../../src-shared/ipc';
import { hasLandedPart } from '../../src-shared/log/landing-states';
import {
  isActive,
  isUnjudged,
  isUnlanded,
  landedInProject,
  type Landing,
  landsInProject,
  mayPassWithOthers,
  type Run,
} from '../../src-shared/log/runs';
import { listSome } from '../../src-shared/text';

export type Standing =
  | Exclude<Landing['state'], 'none'>
  | 'in_parent'
  | 'empty'
  | 'warned'
  | 'held'
  | 'unjudged'
  | 'ruled_out'
  | 'approved'
  | 'working'
  | 'unchanged';

/** The words for why a run was sent back to work. */
export const RETURNED = { conflict: 'Sent back to settle a conflict', verify: 'Sent back because verify failed' };

/** Returns where a run's work stands, in finer steps than its landing's state. */
export function standingOf(run: Run): Standing {
  const { state, held, approved, warning, verification } = run.landing;
  if (isActive(run)) return 'working';
  if (state === 'none' || state === 'landed') {
    const last = run.landed.at(-1);
    if (!last) return state === 'none' ? 'unchanged' : state;
    if (run.landed.every(({ files }) => files.length === 0)) return 'empty';
    return last.inProject ? 'landed' : 'in_parent';
  }
  if (state === 'discarded' && verification?.outcome === 'failed') return 'ruled_out';
  if (isUnjudged(run.landing)) return 'unjudged';
  if (state === 'pending' && held) return 'held';
  if (state === 'pending' && approved) return 'approved';
  return state === 'pending' && warning ? 'warned' : state;
}

export type LandingAction = { label: string; primary?: boolean } & (
  | { command: 'landing.land'; options?: Pick<Request<'landing.land'>, 'anyway' | 'side'> }
  | { command: 'landing.discard' | 'landing.undo' | 'landing.redo'; entryId?: string }
);

const LAND_ANYWAY: LandingAction = { label: 'Land anyway', command: 'landing.land', options: { anyway: true } };

export function landingActions(run: Run, mayRedo: boolean): LandingAction[] {
  // Work that was dropped to free space has no files left to land.
  if (isActive(run) || (run.landed.length === 0 && !run.change?.files.length)) return [];
  const actions = actionsOnLatest(run);
  // An undone attempt gets no Redo. "Land this one" brings it back, and also undoes the rival that replaced it.
  if (mayRedo && (run.group?.kind !== 'attempts' || run.landed.length > 0))
    actions.unshift({ label: 'Redo', command: 'landing.redo' });
  if (run.landing.followUpDiscarded)
    actions.push({ label: hasLandedPart(run) ? 'Land the rest' : 'Land the follow-up', command: 'landing.land' });
  return [...actions, ...undoActions(run)];
}

function undoActions(run: Run): LandingAction[] {
  const landed = landedInProject(run);
  const [last, command] = [landed.at(-1), 'landing.undo' as const];
  if (!last) return [];
  if (!isUnlanded(run)) return [{ label: 'Undo', command }];
  if (!last.selected) return [{ label: 'Undo earlier work', command }];
  if (landed.length === 1) return [{ label: 'Undo the landed part', command }];
  return [
    { label: 'Undo last part', command, entryId: last.id },
    { label: 'Undo all parts', command },
  ];
}

function actionsOnLatest(run: Run): LandingAction[] {
  const attempt = run.group?.kind === 'attempts';
  // Once a part has landed, a plain Land or Discard would not say what it acts on.
  const what = hasLandedPart(run) ? ' the rest' : '';
  const discard: LandingAction = { label: `Discard${what}`, command: 'landing.discard' };
  switch (standingOf(run)) {
    case 'pending':
      return [
        {
          label: attempt && !what ? 'Land this one' : `Land${what}`,
          command: 'landing.land',
          primary: isFirstChoice(run),
        },
        discard,
      ];
    case 'warned':
      return [{ label: 'Land all the same', command: 'landing.land' }, discard];
    case 'approved':
      return [discard];
    case 'held':
      return [LAND_ANYWAY, discard];
    case 'unjudged':
    case 'verify_failed':
      return [{ label: 'Verify and land', command: 'landing.land' }, LAND_ANYWAY, discard];
    case 'ruled_out':
      // A plain Land would only fail again.
      return [LAND_ANYWAY];
    case 'conflict':
      return [
        { label: 'Retry landing', command: 'landing.land' },
        { label: 'Keep my lines', command: 'landing.land', options: { side: 'user' } },
        { label: "Take the subagent's", command: 'landing.land', options: { side: 'subagent' } },
        discard,
      ];
    case 'discarded':
    case 'undone':
      return [{ label: attempt ? 'Land this one' : 'Land after all', command: 'landing.land' }];
    case 'landed':
    case 'in_parent':
    case 'empty':
    case 'working':
    case 'unchanged':
      return [];
  }
}

/** Of rival attempts, this is the judge's choice, or the one of which the user has landed a part. */
function isFirstChoice(run: Run): boolean {
  return run.group?.kind !== 'attempts' || run.rank === 1 || hasLandedPart(run);
}

/** Whether any of the run's work has landed without passing the verify command. */
export function hasUnverified(run: Run): boolean {
  return run.landed.some(({ unverified }) => unverified);
}

/** Whether verify both failed and passed the run's latest work. */
export function isFlaky({ landing: { verification } }: Run): boolean {
  return verification?.outcome === 'passed' && verification.flaky === true;
}

export function describeNotLanded({ change }: Run): string | undefined {
  if (!change?.notLanded?.length) return undefined;
  return `Not landed: its changes to ${listSome(change.notLanded)}, which git ignores. Yours are as they were.`;
}

/** Returns the warning that a closed card shows about the run's work, if the work needs attention. */
export function asideOf(run: Run): string | undefined {
  const { state, note, warning } = run.landing;
  const showsNote =
    state === 'verify_failed' || (state === 'pending' && run.returned.conflict + run.returned.verify > 0);
  const doubt = isFlaky(run) ? run.landing.verification?.reason : undefined;
  return warning ?? (showsNote ? note : doubt) ?? describeNotLanded(run);
}

export function hasChanges(run: Run): boolean {
  return !!run.change?.files.length || run.landed.length > 0 || run.landing.state === 'discarded';
}

/** A nested run's change is reviewed as its parent's once it, or a rival attempt, is in the parent's worktree. */
function isSettledByParent(run: Run): boolean {
  if (run.parentId === null || isUnlanded(run) || landedInProject(run).length > 0) return false;
  return run.landed.length > 0 || run.group?.kind === 'attempts';
}

/** Returns the runs that the Changes tab lists. Cleared runs stay, so that their work can still be landed or undone. */
export function runsWithChanges(runs: readonly Run[]): Run[] {
  return runs.filter((run) => hasChanges(run) && !isSettledByParent(run));
}

/** Returns what "Land all" lands: finished work that waits only for approval, and only the best of rival attempts. */
export function readyToLand(runs: readonly Run[], all: ReadonlyMap<string, Run>): Run[] {
  return runs.filter(
    (run) =>
      landsInProject(run, all) && run.state === 'completed' && standingOf(run) === 'pending' && isFirstChoice(run),
  );
}

/** Says whether held changes may pass if they land together. That cannot help when verify could not run at all. */
export function describeHeld(held: readonly Run[]): string {
  const wasJudged = held.every(({ landing }) => landing.verification?.outcome !== 'could_not_run');
  return wasJudged ? `${held.length} held changes may pass only together.` : `Verify holds ${held.length} changes.`;
}

/** Returns the runs whose work verify holds. They may pass together, or once other work has landed. */
export function heldByVerify(runs: readonly Run[]): Run[] {
  return runs.filter((run) => run.parentId === null && mayPassWithOthers(run) && !run.landing.warning);
}
