import type { Run, Verification } from '../../src-shared/runs';
import { commandsOf, verifyRuns } from './gate';
import { landingId } from './landing-ids';
import type { Team } from './team';
import { folderOf } from './workspace';

/**
 * Verifies an attempt as it would be in place of the one that has landed, touching no folder. There is no result where
 * the project has no verify command, or where the merge conflicts, which is left to the landing.
 */
export async function verifyInPlaceOf(
  team: Team,
  run: Run,
  rival: Run,
  signal: AbortSignal,
): Promise<Verification | undefined> {
  const commands = commandsOf(team);
  if (!commands || !run.change) return undefined;
  const folder = await folderOf(team, run.parentId);
  const include = run.change.files.flatMap(({ path, status }) => (status === 'added' ? [] : [path]));
  const undoing = rival.landed.map(({ change }) => ({ base: change.result, result: change.base })).toReversed();
  let result = await folder.snapshot({ include, signal });
  let base = result;
  for (const change of [...undoing, run.change]) {
    const { tree, conflicts } = await team.project().merge(result, change);
    if (conflicts.length > 0) return undefined;
    [base, result] = [result, tree];
  }
  return verifyRuns(team, [run], commands, { base, result }, signal).finally(() =>
    team.journal.append({ type: 'run_activity', runId: run.id, activity: null }),
  );
}

/** Lands again what an attempt had landed before it was undone for another. `before` is the run as it was then. */
export async function putBack(team: Team, before: Run): Promise<void> {
  const unverified = before.landed.some((landed) => landed.unverified) || undefined;
  const folder = await folderOf(team, before.landed.some(({ inProject }) => inProject) ? null : before.parentId);
  const outcome = await folder.landTogether(
    before.landed.map(({ change }) => change),
    // A Stop must not cut this short, since it only returns the folder to how the user had it.
    {
      id: landingId(unverified ? 'unverified' : 'land', team.info().id, before.id),
      signal: new AbortController().signal,
    },
  );
  if (outcome.kind !== 'landed') {
    const note = 'It was undone for another attempt that did not land, and later edits kept it from being put back.';
    return team.landings.record(before.id, { state: 'undone', note });
  }
  team.landings.record(before.id, { ...before.landing, applied: outcome.applied, unverified });
  await outcome.acknowledge();
}
