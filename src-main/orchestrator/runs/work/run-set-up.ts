import { posix } from 'node:path';
import type { Change } from '../../../../src-shared/log/changes';
import type { Start } from '../../../../src-shared/log/events';
import { pathsOf } from '../../../../src-shared/log/record';
import { changesFiles } from '../../../../src-shared/settings/toolsets';
import { cutMiddle, listSome } from '../../../../src-shared/text';
import { Ending } from '../../../loop/run';
import type { Queueing } from '../../../terminals/load/command-queue';
import { installHint } from '../../../worktrees/merging/lock-files';
import type { ProjectFolder, Tree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { setUp } from './project-commands';
import type { OpenWorkspace } from './workspace-factory';

interface Uses {
  journal: Journal;
  project: OpenProject;
  runId: string;
}

interface Job extends Uses {
  opened: OpenWorkspace;
  signal: AbortSignal;
  queueing: Queueing;
}

/**
 * The command runs without the run's earlier work, as it did in the run's first worktree. Otherwise it could write over
 * that work, and what it derives from the work, such as a lock file, would pass for its own output and never land.
 */
export interface SetUpPlan {
  command: string;
  /** The tree to check out. */
  tree: Tree;
  /** The files that the run has changed so far. */
  work: string[];
}

/** Returns how to set up a run's workspace, or null if that is not to be done. */
export async function planSetUp(
  { journal, project, runId }: Uses,
  start: Start,
  isKept: boolean,
): Promise<SetUpPlan | null> {
  const command = project.setupCommand();
  // A reviewer, or an outside agent that only reads, has no use for what the command would install.
  const { reviews, isolation, tools } = journal.run(runId);
  if (!command || reviews || (isolation && !changesFiles(tools))) return null;
  // A kept worktree holds work that is in no tree, so nothing could put back what the command overwrites.
  if (isKept) {
    const text = `Your folder holds unsaved work, so the project's set-up command was not run again. If you need it, it is: ${command}`;
    journal.append({ type: 'message', runId, origin: 'notice', text });
    return null;
  }
  if (start.tree === start.base) return { command, tree: start.tree, work: [] };
  const change = { base: start.base, result: start.tree };
  const work = pathsOf(await project.folder().files(change));
  // The run's ignore rules apply from the start, because it gets back the ignored files that it had generated.
  const rules = work.filter((path) => posix.basename(path) === '.gitignore').map((path) => ({ path }));
  return { command, tree: await project.folder().select(change, rules), work };
}

/** Runs the command, and then gives the run its work. What the command writes is not that work, so it joins the base. */
export async function setUpRun(job: Job, plan: SetUpPlan, start: Start): Promise<Start> {
  const { worktree, remote } = job.opened;
  await runCommand(job, plan.command);
  remote?.begin();
  // The work may have a file that git ignores, and that the command has written too.
  if (plan.work.length > 0) await (remote?.folder ?? worktree).snapshot({ include: plan.work });
  const made = { base: plan.tree, result: await worktree.begin() };
  const { base, result } =
    plan.work.length > 0
      ? await withOutput(job.project.folder(), start, made)
      : { base: made.result, result: made.result };
  if (result !== made.result) await giveWork(job, plan, { base: made.result, result });
  return { ...start, base, beforeSetUp: start.beforeSetUp ?? start.base };
}

async function runCommand({ journal, runId, opened, signal, queueing }: Job, command: string): Promise<void> {
  const before = journal.run(runId).activity;
  const activity = `setting up: ${command}`;
  journal.append({ type: 'run_activity', runId, activity });
  const { ok, output } = await setUp(opened.terminal, command, signal, queueing);
  if (journal.run(runId).activity === activity) journal.append({ type: 'run_activity', runId, activity: before });
  if (ok) return;
  journal.warn(runId, `The set-up command (${command}) failed. Its output is in this run's transcript.`, 'project');
  const text = `The project's set-up command, ${command}, failed in your folder:\n${cutMiddle(output, 4000)}`;
  journal.append({ type: 'message', runId, origin: 'notice', text });
}

/** Returns the run's change with the command's output on both sides. A file in which the two clash stays the run's. */
async function withOutput(folder: ProjectFolder, start: Start, made: Change): Promise<Change> {
  let output = made;
  let result = await folder.merge(start.tree, made);
  const paths = [...result.conflicts, ...start.conflicts];
  if (paths.length > 0) {
    const reversal = { reverses: [{ change: made, paths, followsRenames: false }], restore: paths };
    output = { ...made, result: (await folder.previewReversal(made.result, reversal)).tree };
    result = await folder.merge(start.tree, output);
  }
  const base = await folder.merge(start.base, output);
  const isClean = base.conflicts.length === 0 && result.conflicts.length === 0;
  return isClean ? { base: base.tree, result: result.tree } : { base: start.base, result: start.tree };
}

async function giveWork(
  { journal, runId, opened, signal }: Job,
  { command, work }: SetUpPlan,
  change: Change,
): Promise<void> {
  const { worktree, remote } = opened;
  const options = { id: `set-up-${worktree.id}`, signal, allowsMarkers: true };
  const outcome = await (remote?.folder ?? worktree).land(change, options);
  if (outcome.kind !== 'landed') {
    const paths = 'paths' in outcome ? outcome.paths : work;
    const reason = `After the set-up command (${command}), something is in the way of its work in ${listSome(paths)}. The work is kept. Change the command, then resume it.`;
    throw new Ending('failed', reason);
  }
  await outcome.acknowledge();
  const lines = ["The project's set-up command ran before your work was put in your folder.", installHint(work)];
  journal.append({ type: 'message', runId, origin: 'notice', text: lines.filter(Boolean).join(' ') });
}
