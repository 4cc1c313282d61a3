import { ProblemError } from '../../src-shared/problem';
import { isUnlanded, type Landing, type Run, type Verification } from '../../src-shared/runs';
import { listSome, plural } from '../../src-shared/text';
import { KeptChangingError } from '../worktrees/kept-changing';
import type { MergedInSteps } from '../worktrees/worktrees';
import { nameOf } from './dependencies';
import { commandsOf, heldLanding, isCurrent, landedNote } from './gate';
import { type Checked, checkMerge } from './gate-check';
import { keptChanging, type LandRequest, regenerator } from './landing-attempt';
import { landingId } from './landing-ids';
import type { Team } from './team';
import { folderOf } from './workspace';

/** The parent whose worktree a run's work lands in now, or null for the project. */
function destinationOf(team: Team, { parentId }: Run): string | null {
  return parentId !== null && team.workspaces.has(parentId) ? parentId : null;
}

/** Throws unless the runs' work can go into one folder as one landing. */
export function requireTogether(team: Team, runs: readonly Run[]): void {
  const { journal } = team;
  const ids = new Set(runs.map(({ id }) => id));
  for (const run of runs) {
    if (!isUnlanded(run))
      throw new ProblemError(`Run ${nameOf(run)} has no work that waits to land: its landing is ${run.landing.state}.`);
    const below = run.change?.builtOn.find((id) => !ids.has(id) && journal.run(id).landing.state !== 'landed');
    if (below)
      throw new ProblemError(
        `Run ${nameOf(run)} built on run ${below}, which has not landed. Land that with it, or first.`,
      );
    const [rival] = journal.runsWhere(
      ({ id, group, landing }) =>
        id !== run.id &&
        group?.kind === 'attempts' &&
        group.id === run.group?.id &&
        (ids.has(id) || landing.state === 'landed'),
    );
    if (rival) throw new ProblemError(`Runs ${run.id} and ${rival.id} are attempts at one task, so only one can land.`);
  }
  if (new Set(runs.map((run) => destinationOf(team, run))).size > 1)
    throw new ProblemError('These runs land in different folders, so they cannot land together.');
}

/** Verifies the runs' work as one, lands all of it or none, and records that. Each run gets a share that it can undo. */
export async function landTogether(team: Team, listed: readonly Run[], request: LandRequest): Promise<void> {
  const { signal } = request;
  const { journal, landings } = team;
  // A run's `builtOn` holds all that is below it, so the shorter lists come first.
  const runs = listed.toSorted((a, b) => (a.change?.builtOn.length ?? 0) - (b.change?.builtOn.length ?? 0));
  const ids = runs.map(({ id }) => id);
  const commands = commandsOf(team);
  let seen: Checked = { mayWrite: false };
  const show = (activity: string | null): void =>
    journal.appendAll(ids.map((runId) => ({ type: 'run_activity', runId, activity })));

  async function check(merged: MergedInSteps): Promise<string | null> {
    seen = commands ? await checkMerge(team, runs, merged, request) : { mayWrite: true };
    const { mayWrite, verification } = seen;
    if (!mayWrite) return null;
    journal.appendAll(
      runs.map(({ id, landing }, index) => {
        const share = { applied: merged.steps[index] ?? merged, verification };
        return { type: 'landing_changed', runId: id, landing: { ...landing, share } };
      }),
    );
    show('landing');
    return merged.result;
  }

  show('landing');
  const destination = runs[0] ? destinationOf(team, runs[0]) : null;
  const options = { id: landingId('together', team.info().id, ids.join('+')), signal, check };
  const changes = runs.flatMap(({ change }) => change ?? []);
  const outcome = await folderOf(team, destination)
    .then((folder) => folder.landTogether(changes, { ...options, regenerate: regenerator(team, runs, signal) }))
    .catch(keptChanging)
    .catch((error: unknown) => {
      show(null);
      throw error;
    });
  const leavePending = (note: string): void => {
    for (const id of ids) landings.record(id, { state: 'pending', note });
  };
  if (outcome instanceof KeptChangingError) return leavePending(outcome.message);
  if (outcome.kind === 'refused' && seen.waits) return leavePending(seen.waits);
  if (outcome.kind === 'landed') {
    recordShares(team, ids, destination === null);
    return outcome.acknowledge();
  }

  const verification = outcome.kind === 'refused' ? seen.verification : undefined;
  const result = outcome.kind === 'conflict' ? `conflicts in ${listSome(outcome.paths)}` : 'does not pass verify';
  const tried = `Together with ${plural(runs.length - 1, 'other change')}, it ${result}.`;
  for (const { id, landing } of runs) {
    const together = { runIds: ids.filter((other) => other !== id), output: verification?.output };
    const own = afterJointFailure(team, landing, verification);
    const note = [own.state === 'verify_failed' && own.verification?.reason, tried].filter(Boolean).join(' ');
    landings.record(id, { ...own, share: undefined, together, note });
  }
}

/** A joint failure shows no one run to be at fault, so each keeps its own verdict for as long as that still holds. */
function afterJointFailure(team: Team, own: Landing, joint: Verification | undefined): Landing {
  if (joint?.outcome === 'could_not_run') return heldLanding(joint);
  const { verification } = own;
  if (!verification) return own;
  const isDisproved = joint !== undefined && verification.outcome === 'could_not_run';
  if (isCurrent(team, verification) && !isDisproved) return own;
  if (!joint) return { state: 'pending' };
  return heldLanding(joint.outcome === 'already_failing' ? joint : undefined);
}

/** Records each run's share of a joint landing that is whole on disk. After a crash it completes what was left undone. */
export function recordShares(team: Team, runIds: readonly string[], inProject?: boolean): void {
  for (const id of runIds) {
    const run = team.journal.runs.get(id);
    if (!run?.landing.share) continue;
    const { applied, verification } = run.landing.share;
    const paths = inProject === false ? [] : (run.change?.files.map(({ path }) => path) ?? []);
    const together = { runIds: runIds.filter((other) => other !== id) };
    const note = [
      `It landed together with ${plural(together.runIds.length, 'other change')}.`,
      landedNote(verification, paths),
    ];
    team.landings.record(id, {
      state: 'landed',
      applied,
      inProject,
      verification,
      unverified: (verification && verification.outcome !== 'passed') || undefined,
      together,
      note: note.filter(Boolean).join(' '),
    });
  }
}
