import { isActive, type Run } from '../../../src-shared/log/runs';
import { abortable } from '../../common/abortable';
import { hasUnread } from '../../loop/history';
import type { Journal } from '../conversation/journal';
import type { Parent } from './delegation/parent';
import { formatReports } from './reports';
import type { Scheduler } from './scheduler';

/** Returns the children whose reports this parent has not had yet, grouped by batch. */
export function awaitedBatches(journal: Journal, parentId: string | null): Run[][] {
  const awaited = journal.runsWhere((run) => run.parentId === parentId && !run.delivered);
  return [...Map.groupBy(awaited, ({ batchId }) => batchId).values()];
}

export function idsOf(runs: readonly { id: string }[]): string[] {
  return runs.map(({ id }) => id);
}

/** Returns the runs whose reports are due. A batch reports as one, when the last of its runs has settled. */
export function readyReports(journal: Journal, scheduler: Scheduler, parentId: string | null): Run[] {
  return awaitedBatches(journal, parentId)
    .filter((batch) => scheduler.isSettled(idsOf(batch)) && !batch.some(isActive))
    .flat();
}

/** Call this only between steps, because during a step a tool call may be about to return the same reports. */
export function deliverReports(
  journal: Journal,
  scheduler: Scheduler,
  parent: Pick<Parent, 'id' | 'reportLimit'>,
): void {
  const runs = readyReports(journal, scheduler, parent.id);
  if (runs.length === 0) return;
  const text = `Reports from your subagents, sent by the app:\n${formatReports(runs, parent.reportLimit())}`;
  journal.append({ type: 'message', runId: parent.id, origin: 'reports', text, delivers: idsOf(runs) });
}

/** Waits for the work, unless someone writes to the parent first. Returns whether the work is over. */
export async function waitUnlessAddressed(
  journal: Journal,
  parentId: string | null,
  work: Promise<unknown>,
  signal: AbortSignal,
): Promise<boolean> {
  const addressed = Promise.withResolvers<boolean>();
  const check = (): void => {
    if (hasUnread(journal.eventsOf(parentId))) addressed.resolve(false);
  };
  using _listening = journal.listen((event) => {
    if (event.type === 'message' && event.runId === parentId) check();
  });
  check();
  return await abortable(Promise.race([work.then(() => true), addressed.promise]), signal);
}
