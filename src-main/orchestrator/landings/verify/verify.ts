import type { Change } from '../../../../src-shared/log/changes';
import type { Verification } from '../../../../src-shared/log/runs';
import { messageOf } from '../../../../src-shared/problem';
import { cutMiddle, listSome, oneLine } from '../../../../src-shared/text';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { OpenProject, ProjectCommands } from '../../projects/open-project';
import { propose } from '../../projects/proposals/propose';
import type { WorkspaceFactory } from '../../runs/work/workspace-factory';
import { type Trial, tryInFreshCopy } from './fresh-copy';
import { outdatedManifests } from './installed-dependencies';
import {
  CHECK_PROJECT,
  declaresDependencies,
  installsDependencies,
  lacksDependencies,
  obstacleIn,
  onlySetsVersion,
  OUTPUT_KEPT,
  quoted,
  withheldIn,
} from './trial-causes';

type Verdict = Pick<Verification, 'outcome' | 'cause' | 'reason' | 'proposedSetup' | 'withheld'>;

/** One change to verify. `inParent` says that it is to land in a parent's worktree. */
interface Check {
  project: OpenProject;
  factory: WorkspaceFactory;
  commands: ProjectCommands;
  change: Change;
  inParent: boolean;
}

const PARENT_UNFINISHED =
  "It was tried on its parent's unfinished work, which may be why. Land it once that work passes.";

/** Runs the verify command on the change's result, confined like a subagent. Only a Stop makes it throw. */
export async function verify(check: Check, signal: AbortSignal): Promise<Verification> {
  const { factory, commands, change } = check;
  const ran = { ...commands, tree: change.result };
  try {
    const trial = await tryInFreshCopy(factory, change, commands, signal);
    const verdict = await verdictOn(check, trial, signal);
    return { ...ran, ...verdict, output: cutMiddle(trial.output, OUTPUT_KEPT) };
  } catch (error) {
    signal.throwIfAborted();
    const reason = `The verify command could not be started: ${oneLine(messageOf(error), 600)}`;
    return { ...ran, outcome: 'could_not_run', cause: 'error', reason, output: '' };
  }
}

/** A failure is the change's fault only if the same commands pass without it, so a failure is tried on the base too. */
async function verdictOn(check: Check, after: Trial, signal: AbortSignal): Promise<Verdict> {
  const { project, factory, commands, change, inParent } = check;
  if (after.outcome === 'passed') {
    const outdated = installsDependencies(commands) ? [] : await outdatedManifests(project.folder(), change);
    return outdated.length > 0 ? needsSetUp(project.dir, outdated) : { outcome: 'passed' };
  }
  const obstacle = obstacleIn(after, commands);
  if (obstacle?.cause === 'stale') return { outcome: 'could_not_run', ...obstacle };

  // The change itself may have broken the set-up, hung the tests or deleted the program. Only the base can show that.
  const before = await tryInFreshCopy(factory, { base: change.base, result: change.base }, commands, signal);
  const name = quoted(commands.command);
  if (!getsFurther(before, after)) {
    const either = obstacle ?? obstacleIn(before, commands);
    if (either) {
      const reason = inParent ? `${either.reason} ${PARENT_UNFINISHED}` : either.reason;
      return { outcome: 'could_not_run', ...either, reason };
    }
    const lacking = after.missing.length
      ? ` Its workspace lacks ${listSome(after.missing, 4)}, which git ignores.`
      : '';
    const reason = `The verify command, ${name}, fails without the change too, so it cannot tell good work from bad.${lacking} ${inParent ? PARENT_UNFINISHED : CHECK_PROJECT}`;
    return { outcome: 'already_failing', reason };
  }

  const withheld = withheldIn(after, before);
  if (withheld.length > 0) {
    const reason = `Verify failed on ${listSome(withheld, 4)}, which Muster withheld from its workspace, as it does any ignored file that looks like a secret or is very large. List it in .worktreeinclude, then verify again.`;
    return { outcome: 'could_not_run', cause: 'withheld', reason, withheld };
  }
  const paths = await pathsThatMayAddDependencies(project.folder(), change);
  // A broken test can print what looks like a sandbox problem, so that excuses only a change that may add dependencies.
  if (obstacle && obstacle.cause !== 'not_found' && after.sandboxCauses.length > 0 && paths.length > 0)
    return { outcome: 'could_not_run', ...obstacle };
  if (after.outcome === 'set_up_failed') {
    const reason = `The set-up command, ${quoted(commands.setup ?? '')}, passes without the change and fails with it.`;
    return { outcome: 'failed', cause: 'set_up_failed', reason };
  }
  if (after.exitCode === null) {
    const reason = `The verify command, ${name}, ends without the change and times out with it.`;
    return { outcome: 'failed', cause: 'timed_out', reason };
  }
  const manifests = lacksDependencies(after, commands, paths);
  if (manifests.length === 0)
    return { outcome: 'failed', reason: `The verify command, ${name}, passes without the change and fails with it.` };
  return needsSetUp(project.dir, manifests);
}

/** Whether the trial without the change got past the point at which the one with it stopped. */
function getsFurther(before: Trial, after: Trial): boolean {
  if (before.outcome === 'set_up_failed') return false;
  if (after.outcome === 'set_up_failed') return true;
  if (before.outcome !== 'failed') return true;
  return after.exitCode === null && before.exitCode !== null;
}

async function pathsThatMayAddDependencies(folder: ProjectFolder, change: Change): Promise<string[]> {
  const paths: string[] = [];
  for (const { path, status } of await folder.files(change)) {
    if (status === 'deleted' || !declaresDependencies(path)) continue;
    if (!onlySetsVersion(await folder.diff(change, path))) paths.push(path);
  }
  return paths;
}

async function needsSetUp(dir: string, manifests: string[]): Promise<Verdict> {
  const proposedSetup = (await propose(dir, { added: manifests }))?.setup ?? undefined;
  const reason = `The change alters the dependencies in ${listSome(manifests, 4)}, and verify ran without installing them. The project needs a set-up command${proposedSetup ? `, such as \`${proposedSetup}\`` : ' that does'}. Add it in Settings → Project.`;
  return { outcome: 'could_not_run', cause: 'needs_set_up', reason, proposedSetup };
}
