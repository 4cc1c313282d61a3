import type { LogEvent } from '../../../src-shared/log/events';
import type { Journal } from './journal';

/** Only a run at work logs these. Recovery and the user log others in its name. */
const SIGNS = new Set<LogEvent['type']>([
  'run_started',
  'worktree_taken',
  'reply',
  'charged',
  'retrying',
  'compacted',
  'tool_started',
  'job_ended',
]);

function isSign(event: LogEvent): boolean {
  if (event.type === 'tool_ended') return !event.interrupted;
  return event.type === 'run_activity' ? event.activity !== null : SIGNS.has(event.type);
}

/** When a run that a crash ended, or a child that it waited for, was last seen at work. */
export function lastSignOfLife(journal: Journal, runId: string): number {
  const children = journal.runsWhere(({ parentId }) => parentId === runId);
  const own = journal.eventsOf(runId).findLast(isSign)?.at ?? 0;
  return Math.max(own, ...children.map(({ id }) => lastSignOfLife(journal, id)));
}
