import type { Change } from '../../../../src-shared/log/changes';
import type { Queueing } from '../../../terminals/load/command-queue';
import type { Doubt } from '../../../worktrees/worktrees';
import type { ProjectCommands } from '../../projects/open-project';
import type { Where } from '../../runs/work/open-elsewhere';
import { runProjectCommand, setUp } from '../../runs/work/project-commands';
import type { WorkspaceFactory } from '../../runs/work/workspace-factory';

/** The result of running the user's commands in a fresh copy of the project. */
export interface Trial {
  /** `stale` means that the command passes only with borrowed build output, which it does not build again. */
  outcome: 'passed' | 'failed' | 'set_up_failed' | 'stale';
  /** The output of the deciding command, followed by the sandbox's remarks and by how the command ended. */
  output: string;
  /** The exit code is null when the command timed out. */
  exitCode: number | null;
  /** The borrowed output that made the outcome `stale`. */
  stale: string[];
  /** Ignored files of the user's that the copy lacked, because they look like secrets or are too large. */
  missing: string[];
  /** The ways in which the sandbox may have caused the failure, each as a sentence with its remedy. */
  sandboxCauses: string[];
}

/** Where a trial runs, and how its commands take their turn on this computer. */
export type Setting = Where & { queueing?: Queueing };

/**
 * Runs the commands on the change's result, confined like a subagent. To try a tree as it is, pass it as both base and
 * result. A pass that may be due to the user's older build output counts only if the commands also pass without that
 * output.
 */
export async function tryInFreshCopy(
  factory: WorkspaceFactory,
  change: Change,
  commands: ProjectCommands,
  signal: AbortSignal,
  setting: Setting,
): Promise<Trial> {
  const first = await tryOnce(factory, change, commands, [], signal, setting);
  if (first.doubts.length === 0) return first.trial;
  const without = first.doubts.flatMap((doubt) => doubt.without);
  const { trial } = await tryOnce(factory, change, commands, without, signal, setting);
  const stale = first.doubts.filter(({ isUnbuilt }) => isUnbuilt).map(({ path }) => path);
  return trial.outcome !== 'passed' && stale.length > 0 ? { ...trial, outcome: 'stale', stale } : trial;
}

async function tryOnce(
  factory: WorkspaceFactory,
  change: Change,
  { setup, command }: ProjectCommands,
  without: readonly string[],
  signal: AbortSignal,
  { queueing, ...where }: Setting,
): Promise<{ trial: Trial; doubts: Doubt[] }> {
  await using copy = await factory.open(change.result, signal, { ...where, judging: { without } });
  const prepared = setup ? await setUp(copy.terminal, setup, signal, queueing) : null;
  const isPrepared = prepared?.ok ?? true;
  const { ok, ...result } =
    prepared && !isPrepared ? prepared : await runProjectCommand(copy.terminal, command, signal, queueing);
  const outcome = ok ? 'passed' : isPrepared ? 'failed' : 'set_up_failed';
  const doubts = ok && without.length === 0 ? await copy.worktree.doubtfulOutput(change) : [];
  return { trial: { ...result, outcome, stale: [], missing: [...copy.worktree.missing] }, doubts };
}
