import type { Change } from '../../../../src-shared/log/changes';
import type { Verification } from '../../../../src-shared/log/runs';
import { messageOf } from '../../../../src-shared/problem';
import { cutMiddle, listSome, oneLine } from '../../../../src-shared/text';
import { MachineLost } from '../../../workspaces/remote/session/lost';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { OpenProject, ProjectCommands } from '../../projects/open-project';
import { proposeFor } from '../../projects/proposals/propose';
import type { WorkspaceFactory } from '../../runs/work/workspace-factory';
import { type Setting, type Trial, tryInFreshCopy } from './fresh-copy';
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

type Verdict = Pick<
  Verification,
  'outcome' | 'cause' | 'reason' | 'proposedSetup' | 'withheld' | 'failsWithout' | 'flaky'
>;

/**
 * The latest trial of each tree, during one search for the cause of a failure. Nothing is kept for longer, because a
 * result also depends on things outside the tree.
 */
export type Trials = Map<string, Trial>;

/** One change to verify. `inParent` says that it is to land in a parent's worktree. */
interface Check {
  project: OpenProject;
  factory: WorkspaceFactory;
  commands: ProjectCommands;
  setting: Setting;
  change: Change;
  inParent: boolean;
  trials: Trials;
  /** Whether the change's base has passed these commands at some time. */
  basePassed: boolean;
  /** Whether the base has been found to fail too. */
  baseFailed: boolean;
  /** An earlier result that blamed the change for a failure of the same files and commands. */
  blamed: Verification | undefined;
  /** Whether the change is the work of several runs, none of which is blamed for a failure. */
  isJoint: boolean;
}

const PARENT_UNFINISHED =
  "It was tried on its parent's unfinished work, which may be why. Land it once that work passes.";
const FAILED_EARLIER =
  'The result was not repeatable: verify failed and then passed on the same files, so a test may be flaky.';
const PASSED_EARLIER =
  'The result was not repeatable: the files without the change passed earlier, so a test may be flaky, or something outside the project has changed.';

/** Runs the verify command on the change's result, confined like a subagent. Only a Stop makes it throw. */
export async function verify(check: Check, signal: AbortSignal): Promise<Verification> {
  const { commands, change } = check;
  const ran = { ...commands, tree: change.result };
  try {
    return await check.factory.machines.forVerify(signal, async (machine) => {
      const { output, ...verdict } = await judge({ ...check, setting: { ...check.setting, machine } }, signal);
      return { ...ran, ...(machine && { machine: machine.name }), ...verdict, output: cutMiddle(output, OUTPUT_KEPT) };
    });
  } catch (error) {
    signal.throwIfAborted();
    const reason = `The verify command could not ${error instanceof MachineLost ? 'finish' : 'be started'}: ${oneLine(messageOf(error), 600)}`;
    return { ...ran, outcome: 'could_not_run', cause: 'error', reason, output: '', failsWithout: true };
  }
}

function keyOf({ commands, setting }: Check, tree: string): string {
  return JSON.stringify([setting.machine?.name, commands.setup, commands.command, tree]);
}

async function runTrial(check: Check, change: Change, signal: AbortSignal): Promise<Trial> {
  const trial = await tryInFreshCopy(check.factory, change, check.commands, signal, check.setting);
  check.trials.set(keyOf(check, change.result), trial);
  return trial;
}

/** A test may be flaky, so a change is blamed only once the same files have failed twice. */
async function judge(check: Check, signal: AbortSignal): Promise<Verdict & { output: string }> {
  const { change, trials, blamed, isJoint } = check;
  const earlier = trials.get(keyOf(check, change.result));
  const failure = earlier?.outcome === 'passed' ? undefined : (earlier ?? blamed);
  const trial = await runTrial(check, change, signal);
  const verdict = await verdictOn(check, trial, signal);
  if (verdict.outcome === 'passed' && failure)
    return { outcome: 'passed', flaky: true, reason: FAILED_EARLIER, output: failure.output };
  // Waiting for a second time-out would hold up the queue for too long.
  const isInDoubt = verdict.outcome === 'failed' && !failure && !isJoint && trial.exitCode !== null;
  return isInDoubt ? judge(check, signal) : { ...verdict, output: trial.output };
}

/** A failure is the change's fault only if the same commands pass without it, so a failure is tried on the base too. */
async function verdictOn(check: Check, after: Trial, signal: AbortSignal): Promise<Verdict> {
  const { project, commands, change, trials } = check;
  if (after.outcome === 'passed') {
    // Another machine has none of the user's installed packages to pass with.
    const borrows = !installsDependencies(commands) && !check.setting.machine;
    const outdated = borrows ? await outdatedManifests(project.folder(), change) : [];
    return outdated.length > 0 ? needsSetUp(project, outdated) : { outcome: 'passed' };
  }
  const obstacle = obstacleIn(after, commands);
  if (obstacle?.cause === 'stale') return { outcome: 'could_not_run', ...obstacle };

  // A joint failure blames nobody, so it can rely on an earlier pass of the base.
  if (check.isJoint && check.basePassed && !check.baseFailed) return { outcome: 'failed' };

  // The change itself may have broken the set-up, hung the tests or deleted the program. Only the base can show that.
  const before =
    trials.get(keyOf(check, change.base)) ??
    (await runTrial(check, { base: change.base, result: change.base }, signal));
  const name = quoted(commands.command);
  if (!getsFurther(before, after)) return verdictOnBase(check, before, after);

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
  return needsSetUp(project, manifests);
}

/** Explains a failure that the commands also meet without the change. */
function verdictOnBase({ commands, inParent, basePassed, setting }: Check, before: Trial, after: Trial): Verdict {
  const known = { failsWithout: true, flaky: basePassed || undefined };
  const withRemarks = (...sentences: (string | false | undefined)[]): string =>
    [...sentences, basePassed && PASSED_EARLIER].filter(Boolean).join(' ');
  const obstacle = obstacleIn(after, commands) ?? obstacleIn(before, commands);
  if (obstacle) {
    const reason = withRemarks(obstacle.reason, inParent && PARENT_UNFINISHED);
    return { outcome: 'could_not_run', ...obstacle, ...known, reason };
  }
  const reason = withRemarks(
    `The verify command, ${quoted(commands.command)}, fails without the change too, so it cannot tell good work from bad.`,
    setting.machine &&
      `It ran on ${setting.machine.name}, which gets none of the files that git ignores, so the project may need a set-up command.`,
    after.missing.length > 0 && `Its workspace lacks ${listSome(after.missing, 4)}, which git ignores.`,
    inParent ? PARENT_UNFINISHED : CHECK_PROJECT,
  );
  return { outcome: 'already_failing', ...known, reason };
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

async function needsSetUp(project: OpenProject, manifests: string[]): Promise<Verdict> {
  const proposedSetup = (await proposeFor(project, manifests))?.setup ?? undefined;
  const reason = `The change alters the dependencies in ${listSome(manifests, 4)}, and verify ran without installing them. The project needs a set-up command${proposedSetup ? `, such as \`${proposedSetup}\`` : ' that does'}. Add it in Settings → Project.`;
  return { outcome: 'could_not_run', cause: 'needs_set_up', reason, proposedSetup };
}
