import type { Start } from '../../../src-shared/log/events';
import { isUnlanded } from '../../../src-shared/log/runs';
import type { Journal } from '../conversation/journal';

/** Logs the merged state that a landing has sent back, so that the run still has it after a Stop or a crash. */
export function saveRework(journal: Journal, runId: string, start: Start | undefined): void {
  if (!start) return;
  const branch = start.branch ?? journal.run(runId).change?.branch;
  journal.append({ type: 'rework_saved', runId, start: { ...start, branch } });
}

/** Returns the merged state that a run has yet to settle, including what it has resolved so far. */
export function reworkOf(journal: Journal, runId: string, since = 0): Start | undefined {
  const last = journal.eventsOf(runId).findLast(({ type }) => type === 'rework_saved' || type === 'run_captured');
  return last?.type === 'rework_saved' && last.seq > since && isUnlanded(journal.run(runId)) ? last.start : undefined;
}
