import type { Start } from '../../../../src-shared/log/events';
import { changesFiles } from '../../../../src-shared/settings/toolsets';
import { cutMiddle, listSome } from '../../../../src-shared/text';
import { Ending } from '../../../loop/run';
import type { Queueing } from '../../../terminals/load/command-queue';
import { installHint, regenerateCommand } from '../../../worktrees/merging/lock-files';
import type { Tree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { setUp } from './project-commands';
import type { OpenWorkspace } from './workspace-factory';

interface Job {
  journal: Journal;
  project: OpenProject;
  runId: string;
  opened: OpenWorkspace;
  signal: AbortSignal;
  queueing: Queueing;
}

/**
 * Runs the set-up command in a run's workspace. What the command writes is not the run's work, so it is added to the
 * base. The work that the run has already done stays as the run left it.
 */
export async function setUpRun(job: Job, start: Start, isKept: boolean): Promise<Start> {
  const { journal, project, runId, opened } = job;
  const command = project.setupCommand();
  // A reviewer, or an outside agent that only reads, has no use for what the command would install.
  const { reviews, isolation, tools } = journal.run(runId);
  if (!command || reviews || (isolation && !changesFiles(tools))) return start;
  // A kept worktree holds work that is in no tree, so nothing could put back what the command overwrites.
  if (isKept) {
    const text = `Your folder holds unsaved work, so the project's set-up command was not run again. If you need it, it is: ${command}`;
    journal.append({ type: 'message', runId, origin: 'notice', text });
    return start;
  }

  const ok = await runCommand(job, command);
  opened.remote?.begin();
  const tree = await putWorkBack(job, command, start, await opened.worktree.begin());
  const base = await project.folder().merge(start.base, { base: start.tree, result: tree });
  if (base.conflicts.length > 0) return start;
  const setupCommand = ok ? command : undefined;
  return { ...start, base: base.tree, beforeSetUp: start.beforeSetUp ?? start.base, setupCommand };
}

async function runCommand({ journal, runId, opened, signal, queueing }: Job, command: string): Promise<boolean> {
  const before = journal.run(runId).activity;
  const activity = `setting up: ${command}`;
  journal.append({ type: 'run_activity', runId, activity });
  const { ok, output } = await setUp(opened.terminal, command, signal, queueing);
  if (journal.run(runId).activity === activity) journal.append({ type: 'run_activity', runId, activity: before });
  if (ok) return true;
  journal.warn(runId, `The set-up command (${command}) failed. Its output is in this run's transcript.`, 'project');
  const text = `The project's set-up command, ${command}, failed in your folder:\n${cutMiddle(output, 4000)}`;
  journal.append({ type: 'message', runId, origin: 'notice', text });
  return false;
}

/** Takes back what the command did to the run's earlier work, and returns the worktree's tree. */
async function putWorkBack(job: Job, command: string, start: Start, tree: Tree): Promise<Tree> {
  if (start.tree === start.base || tree === start.tree) return tree;
  const paths = await pathsOfWork(job, command, start, tree);
  if (paths.length === 0) return tree;
  const { worktree, remote } = job.opened;
  const reverses = [{ change: { base: start.tree, result: tree }, paths, followsRenames: false }];
  const options = { id: `set-up-${worktree.id}`, signal: job.signal, allowsMarkers: true };
  const outcome = await (remote?.folder ?? worktree).landTogether([{ reverses, restore: paths }], options);
  if (outcome.kind !== 'landed') {
    const reason = `The set-up command (${command}) writes over its work in ${listSome(paths)}. The work is kept. Change the command, then resume it.`;
    throw new Ending('failed', reason);
  }
  await outcome.acknowledge();
  return worktree.begin();
}

/**
 * Lists the files that the command wrote, and that belong to the run's work. Those are the files that the run changed,
 * and those that the command wrote only because of that change, such as a lock file or generated code. In the base,
 * they would never land.
 */
async function pathsOfWork(
  { journal, project, runId }: Job,
  command: string,
  start: Start,
  tree: Tree,
): Promise<string[]> {
  const changed = async (base: Tree, result: Tree): Promise<string[]> =>
    (await project.folder().files({ base, result })).map(({ path }) => path);
  const last = journal.eventsOf(runId).findLast((event) => event.type === 'worktree_taken')?.start;
  const work = new Set([...(await changed(start.base, start.tree)), ...start.conflicts]);
  const usual =
    last?.beforeSetUp && last.setupCommand === command && new Set(await changed(last.beforeSetUp, last.base));
  const changesDependencies = installHint([...work]) !== null;
  return (await changed(start.tree, tree)).filter(
    (path) =>
      work.has(path) || (usual && !usual.has(path)) || (changesDependencies && regenerateCommand(path) !== null),
  );
}
