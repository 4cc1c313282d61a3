import type { Run } from '../../../src-shared/log/runs';
import type { Team } from '../team';

/** Whether a run's clean work lands with no review. While a parent is not at work, its children's work is the user's to land. */
export function landsByItself(team: Team, run: Run): boolean {
  if (run.parentId !== null) return team.workspaces.has(run.parentId);
  const { mode, scratch } = team.info();
  return mode !== 'read-only' && (scratch || mode !== 'work-along');
}
