import { isActive, type Run } from '../../../src-shared/log/runs';
import { abortable } from '../../common/abortable';
import { hasUnread } from '../../loop/history';
import type { Parent, Team } from '../team';
import { formatReports } from './reports';

/** The children that this parent has not heard from, by batch. */
export function awaitedBatches(team: Team, parentId: string | null): Run[][] {
  const awaited = team.journal.runsWhere((run) => run.parentId === parentId && !run.delivered);
  return [...Map.groupBy(awaited, ({ batchId }) => batchId).values()];
}

export function idsOf(runs: readonly { id: string }[]): string[] {
  return runs.map(({ id }) => id);
}

/** A batch reports as one, when the last of its runs has settled. */
export function readyReports(team: Team, parentId: string | null): Run[] {
  return awaitedBatches(team, parentId)
    .filter((batch) => team.scheduler.isSettled(idsOf(batch)) && !batch.some(isActive))
    .flat();
}

/** Only call it between steps. During one, a tool call may be about to return the same reports. */
export function deliverReports(team: Team, parent: Pick<Parent, 'id' | 'reportLimit'>): void {
  const runs = readyReports(team, parent.id);
  if (runs.length === 0) return;
  const text = `Reports from your subagents, sent by the app:\n${formatReports(runs, parent.reportLimit())}`;
  team.journal.append({ type: 'message', runId: parent.id, origin: 'reports', text, delivers: idsOf(runs) });
}

/** Waits for the work, unless someone writes to the parent first. Returns whether the work is over. */
export async function waitUnlessAddressed(
  team: Team,
  parentId: string | null,
  work: Promise<unknown>,
  signal: AbortSignal,
): Promise<boolean> {
  const addressed = Promise.withResolvers<boolean>();
  const check = (): void => {
    if (hasUnread(team.journal.eventsOf(parentId))) addressed.resolve(false);
  };
  using _listening = team.journal.listen((event) => {
    if (event.type === 'message' && event.runId === parentId) check();
  });
  check();
  return await abortable(Promise.race([work.then(() => true), addressed.promise]), signal);
}
