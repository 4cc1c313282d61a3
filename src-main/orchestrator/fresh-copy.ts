import type { Change } from '../../src-shared/runs';
import { openDesk, runProjectCommand, setUp } from './backends';
import type { Team } from './team';

export interface ProjectCommands {
  setup: string | null;
  command: string;
}

/** How the user's commands did in a fresh copy of the project. */
export interface Trial {
  /** `stale` means that the command passes only with borrowed build output, which it does not build again. */
  outcome: 'passed' | 'failed' | 'set_up_failed' | 'stale';
  /** The output of the command that decided, with what the sandbox has to say about it and how it ended. */
  output: string;
  /** Null when the command timed out. */
  exitCode: number | null;
  /** The borrowed output that made the outcome `stale`. */
  stale: string[];
  /** Ignored files of the user's that the copy lacked, because they look like secrets or are too large. */
  missing: string[];
  /** The sandbox's own sentences on why it may have caused the failure, each with its cure. */
  sandboxCauses: string[];
}

/** Runs the commands on the change's result, confined like a subagent. To try a tree as it is, give it as both sides. */
export async function tryInFreshCopy(
  team: Team,
  change: Change,
  { setup, command }: ProjectCommands,
  signal: AbortSignal,
): Promise<Trial> {
  await using desk = await openDesk(team, change.result, signal);
  const found = { stale: [], missing: [] };
  const prepared = setup ? await setUp(desk, setup, signal) : null;
  if (prepared?.ok === false) return { ...prepared, ...found, outcome: 'set_up_failed' };
  const result = await runProjectCommand(desk, command, signal);
  return { ...result, ...found, outcome: result.ok ? 'passed' : 'failed' };
}
