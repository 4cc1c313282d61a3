import type { Change } from '../../../../src-shared/log/changes';
import type { Start } from '../../../../src-shared/log/events';
import { type Landing, ranWith, type Run, type Verification } from '../../../../src-shared/log/runs';
import { whenAlreadyFailingOf } from '../../../../src-shared/settings/settings';
import { installHint } from '../../../worktrees/merging/lock-files';
import type { OpenProject } from '../../projects/open-project';
import { quoted } from './trial-causes';

const VERIFY_RETURNS = 1;

/** What a run is given when its work is sent back to it. */
export interface Return {
  cause: 'conflict' | 'verify';
  start: Start;
  message: string;
}

/** Whether the result came from the commands that the project has now. */
export function isCurrent(project: OpenProject, verification: Verification): boolean {
  return ranWith(verification, project.commands());
}

/** This is the only rule for which results of verify may land. */
export function mayLand(project: OpenProject, { outcome }: Verification): boolean {
  if (outcome !== 'already_failing') return outcome === 'passed';
  return whenAlreadyFailingOf(project.settings(), project.path) === 'land';
}

/** Work that verify has blamed before is likely to fail again, so it shares a convoy only with other such work. */
export function wasBlamed({ returned, landing }: Run): boolean {
  return returned.verify > 0 || landing.verification?.outcome === 'failed';
}

export function heldLanding(verification: Verification | undefined): Landing {
  return { state: 'verify_failed', verification, note: verification?.reason };
}

/** Returns the landing of work that has been verified, but has not been asked to land yet. */
export function landingAfter(project: OpenProject, verification: Verification): Landing {
  if (!mayLand(project, verification)) return heldLanding(verification);
  const note = `It will land unverified, because ${failsAnyway(verification)}.`;
  return { state: 'pending', verification, note: verification.outcome === 'passed' ? verification.reason : note };
}

/** Says why landed work is unverified or its pass is in doubt, and what to install now that these paths are in the project. */
export function landedNote(
  verification: Verification | 'skipped' | undefined,
  paths: readonly string[],
): string | undefined {
  const doubt =
    verification === 'skipped'
      ? 'It was landed anyway, without passing the verify command.'
      : verification?.outcome === 'passed'
        ? verification.reason
        : verification && `Nothing has verified it, because ${failsAnyway(verification)}.`;
  return [doubt, installHint(paths)].filter(Boolean).join(' ') || undefined;
}

function failsAnyway({ command }: Verification): string {
  return `${quoted(command)} fails without it too and the settings say to land such work`;
}

/** Work goes back to its run only when that work is what makes the verify command fail. */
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
