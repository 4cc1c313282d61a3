import type { Change } from '../../src-shared/runs';
import type { readLandingId } from './landing-ids';
import { recordShares } from './landing-together';
import type { Team } from './team';
import { recordTurnUndone } from './undo';

/** Records a landing that was whole on disk when its process died, unless that was logged in time. */
export function recordRecovered(
  team: Team,
  [action, , id]: NonNullable<ReturnType<typeof readLandingId>>,
  applied: Change,
): void {
  if (action === 'turn') return recordTurnUndone(team, id);
  if (action === 'together') return recordShares(team, id.split('+'));
  const standing = team.journal.runs.get(id)?.landed.at(-1)?.change;
  if (action === 'undo') {
    if (standing) team.landings.record(id, { state: 'undone' });
  } else if (standing?.result !== applied.result) {
    team.landings.record(id, { state: 'landed', applied, unverified: action === 'unverified' || undefined });
  }
}
