import { posix } from 'node:path';
import type { Change, Verification } from '../../src-shared/runs';
import { cutMiddle } from '../../src-shared/text';
import { regenerateCommand } from '../worktrees/lock-files';
import type { Tree } from '../worktrees/worktrees';
import { type Desk, openDesk, runProjectCommand, setupCommandOf } from './backends';
import { tryInFreshCopy } from './fresh-copy';
import type { Team } from './team';

const OUTPUT_KEPT = 12_000;

/** Runs the verify command on the result, confined like a subagent. On a failure it runs it on the base too, to see who is to blame. */
export async function verify(team: Team, command: string, change: Change, signal: AbortSignal): Promise<Verification> {
  const commands = { setup: setupCommandOf(team), command };
  const after = await tryInFreshCopy(team, change, commands, signal);
  const output = cutMiddle(after.output, OUTPUT_KEPT);
  if (after.outcome === 'passed') return { command, outcome: 'passed', output };
  const before = await tryInFreshCopy(team, { base: change.base, result: change.base }, commands, signal);
  return { command, outcome: before.outcome === 'passed' ? 'failed' : 'already_failing', output };
}

/** Has the package manager rebuild lock files from the merged manifests. Null when it cannot. */
export async function regenerateLockFiles(
  team: Team,
  tree: Tree,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<Tree | null> {
  await using desk = await openDesk(team, tree, signal);
  for (const path of paths) if (!(await regenerate(desk, path, signal))) return null;
  return (await desk.worktree.capture([])).tree;
}

async function regenerate(desk: Desk, path: string, signal: AbortSignal): Promise<boolean> {
  const command = regenerateCommand(path);
  await using terminal = desk.terminalIn(posix.dirname(path));
  return command !== null && (await runProjectCommand({ terminal }, command, signal)).ok;
}
