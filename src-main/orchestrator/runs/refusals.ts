import type { EventOf, LogEvent } from '../../../src-shared/log/events';
import type { Run } from '../../../src-shared/log/runs';
import { Ending, OverLimit } from '../../loop/run';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import { turnLimitReached } from './budgets';

/** A run is ended when its model has been refused the same thing this many times. */
const PATIENCE = 3;

/** Throws when the turn's limits leave no room for this many more runs, and tells the user which limit it was. */
export function requireRoom(journal: Journal, project: OpenProject, parentId: string | null, count: number): void {
  const { spending } = journal;
  const limit = turnLimitReached(spending.of(spending.payer(parentId)), project.settings().delegation, count);
  if (!limit) return;
  const message = refusalFor(limit);
  const told = sinceAddressed(journal, null).some(
    (event) => event.type === 'warning' && event.problem.message === message,
  );
  if (!told) journal.warn(null, message, 'delegation');
  throw new OverLimit(`${message} Ask for fewer, or finish with what you have.`, limit);
}

function refusalFor(limit: string): string {
  return `No more subagents were started: that would pass ${limit}.`;
}

/** Ends a parent that goes on asking for runs that the turn's limits do not allow. */
export function endIfInsisting(journal: Journal, parentId: string | null): void {
  const limits = delegationCalls(journal, parentId).flatMap(({ overLimit }) => overLimit ?? []);
  if (limits[0] && limits.length >= PATIENCE)
    throw new Ending('failed', `It kept asking for subagents past a limit. ${refusalFor(limits[0])}`);
}

/** Tells a run at the depth limit why it cannot delegate, and ends one that keeps trying. */
export function holdToDepth(journal: Journal, run: Run, maxDepth: number): void {
  if (run.depth < maxDepth) return;
  const limit = `the depth limit of ${maxDepth} (maxDepth)`;
  if (delegationCalls(journal, run.id).length >= PATIENCE)
    throw new Ending('failed', `It kept trying to delegate past ${limit}.`);
  const last = journal.eventsOf(run.id).at(-1);
  if (last?.type !== 'tool_ended' || last.name !== 'subagent') return;
  journal.warn(run.id, `It tried to delegate, and was refused by ${limit}.`, 'delegation');
  journal.append({
    type: 'message',
    runId: run.id,
    origin: 'app',
    text: `You are at ${limit}, so do the task yourself.`,
  });
}

function delegationCalls(journal: Journal, runId: string | null): EventOf<'tool_ended'>[] {
  return sinceAddressed(journal, runId).flatMap((event) =>
    event.type === 'tool_ended' && event.name === 'subagent' ? [event] : [],
  );
}

function sinceAddressed(journal: Journal, runId: string | null): readonly LogEvent[] {
  const events = journal.eventsOf(runId);
  const last = events.findLastIndex(
    (event) => event.type === 'run_resumed' || (event.type === 'message' && event.origin === 'user'),
  );
  return events.slice(last + 1);
}
