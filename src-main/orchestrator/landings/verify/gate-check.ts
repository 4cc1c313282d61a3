import type { Change, Run, Verification } from '../../../../src-shared/log/runs';
import type { Team } from '../../team';
import { landsByItself } from '../landing-policy';
import { commandsOf, isCurrent, mayLand, verifyRuns } from './gate';

/** How often one merge is verified when the commands keep changing. */
const MOST_TRIES = 3;
const MODE_CHANGED = 'The mode changed before it landed, so it waits for review.';
const COMMANDS_CHANGED = 'The verify or set-up command changed before it landed. Land it to try again.';

export interface Checked {
  mayWrite: boolean;
  /** The result of the commands as they are now. */
  verification?: Verification;
  /** Why work that verify does not hold has to wait all the same. */
  waits?: string;
}

/** Decides whether a merge may be written. Verify can take minutes, so the settings are read again after it. */
export async function checkMerge(
  team: Team,
  runs: readonly Run[],
  merged: Change,
  { signal, unasked }: { signal: AbortSignal; unasked?: boolean },
): Promise<Checked> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const commands = commandsOf(team);
    if (!commands) break;
    const verification = await verifyRuns(team, runs, commands, merged, signal);
    if (!isCurrent(team, verification)) continue;
    if (!mayLand(team, verification)) return { mayWrite: false, verification };
    if (unasked && !runs.every((run) => landsByItself(team, run)))
      return { mayWrite: false, verification, waits: MODE_CHANGED };
    return { mayWrite: true, verification };
  }
  return { mayWrite: false, waits: COMMANDS_CHANGED };
}
