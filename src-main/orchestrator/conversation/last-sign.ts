import type { LogEvent } from '../../../src-shared/log/events';
import type { Journal } from './journal';

/** These events show that a run was at work. Recovery and the user can log other events in the run's name. */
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

/** Returns the time at which a crashed run, or any run below it, was last seen at work. */
export function lastSignOfLife(journal: Journal, runId: string): number {
  const children = journal.runsWhere(({ parentId }) => parentId === runId);
  const own = journal.eventsOf(runId).findLast(isSign)?.at ?? 0;
  return Math.max(own, ...children.map(({ id }) => lastSignOfLife(journal, id)));
}
