import type { Change } from '../../../../src-shared/log/changes';
import type { Start } from '../../../../src-shared/log/events';
import { type Landing, ranWith, type Run, type Verification } from '../../../../src-shared/log/runs';
import { verifyCommandOf, whenAlreadyFailingOf } from '../../../../src-shared/settings/settings';
import { installHint } from '../../../worktrees/merging/lock-files';
import { setupCommandOf } from '../../runs/work/backends';
import type { Team } from '../../team';
import type { ProjectCommands } from './fresh-copy';
import { quoted } from './trial-causes';
import { verify } from './verify';

const VERIFY_RETURNS = 1;

/** What an author is given when its work goes back to it. */
export interface Return {
  cause: 'conflict' | 'verify';
  start: Start;
  message: string;
}

/** Null for a project with no verify command. */
export function commandsOf(team: Team): ProjectCommands | null {
  const command = verifyCommandOf(team.services.settings.current(), team.info().project);
  return command ? { command, setup: setupCommandOf(team) } : null;
}

/** Whether the result came from the commands that the project has now. */
export function isCurrent(team: Team, verification: Verification): boolean {
  return ranWith(verification, commandsOf(team));
}

/** The one rule for what verify lets through. */
export function mayLand(team: Team, { outcome }: Verification): boolean {
  if (outcome !== 'already_failing') return outcome === 'passed';
  return whenAlreadyFailingOf(team.services.settings.current(), team.info().project) === 'land';
}

/**
 * Verifies a merge of the runs' work, and shows that on their cards. A result that let the same tree through, with the
 * same commands, stands. One that held it does not, because the user may have mended something outside the tree.
 */
export async function verifyRuns(
  team: Team,
  runs: readonly Run[],
  commands: ProjectCommands,
  { base, result }: Change,
  signal: AbortSignal,
): Promise<Verification> {
  const { journal } = team;
  const known = runs
    .flatMap(({ id }) => journal.eventsOf(id))
    .flatMap((event) => (event.type === 'landing_changed' ? (event.landing.verification ?? []) : []))
    .findLast((earlier) => earlier.tree === result && ranWith(earlier, commands));
  if (known && mayLand(team, known)) return known;
  const activity = `verifying: ${commands.command}`;
  for (const { id } of runs) journal.append({ type: 'run_activity', runId: id, activity, verifying: true });
  const inParent = runs.some(({ parentId }) => parentId !== null && team.workspaces.has(parentId));
  return verify(team, commands, { base, result }, { signal, inParent });
}

export function heldLanding(verification: Verification | undefined): Landing {
  return { state: 'verify_failed', verification, note: verification?.reason };
}

/** The landing of work that has been verified, and has not been asked to land yet. */
export function landingAfter(team: Team, verification: Verification): Landing {
  if (!mayLand(team, verification)) return heldLanding(verification);
  const note = `It will land unverified, because ${failsAnyway(verification)}.`;
  return { state: 'pending', verification, note: verification.outcome === 'passed' ? undefined : note };
}

/** Says why landed work is unverified, if it is, and what to install now that these paths are in the project. */
export function landedNote(
  verification: Verification | 'skipped' | undefined,
  paths: readonly string[],
): string | undefined {
  const unverified =
    verification === 'skipped'
      ? 'It was landed anyway, without passing the verify command.'
      : verification &&
        verification.outcome !== 'passed' &&
        `Nothing has verified it, because ${failsAnyway(verification)}.`;
  return [unverified, installHint(paths)].filter(Boolean).join(' ') || undefined;
}

function failsAnyway({ command }: Verification): string {
  return `${quoted(command)} fails without it too and the settings say to land such work`;
}

/** Work goes back to its author only when it is what makes the verify command fail. */
export function returnForFix(run: Run, verification: Verification | undefined, merged: Change): Return | undefined {
  if (verification?.outcome !== 'failed' || run.returned.verify >= VERIFY_RETURNS) return undefined;
  const start = { base: merged.base, tree: merged.result, builtOn: [], conflicts: [] };
  const { command, setup, cause } = verification;
  const which = cause === 'set_up_failed' ? `The set-up command, ${setup},` : `The verify command, ${command},`;
  const how =
    cause === 'timed_out' ? 'ends without your changes and times out' : 'passes without your changes and fails';
  const message = `${which} ${how} with them. Your folder now holds them merged with all that has landed meanwhile. Fix the cause, then say that you are done. Its output:\n${verification.output}`;
  return { cause: 'verify', start, message };
}
