import type { Run } from '../../../../src-shared/log/runs';
import type { Journal } from '../../conversation/journal';

interface Refused {
  seq: number;
  paths: string[];
}

/** Returns the last list of each of a run's workspaces, because the run may have deleted a file when it was told. */
function lastLists(journal: Journal, runId: string): Refused[] {
  const lists: Refused[] = [];
  for (const event of journal.eventsOf(runId)) {
    if (event.type === 'worktree_taken') lists.push({ seq: event.seq, paths: [] });
    else if (event.type === 'files_refused') lists.splice(-1, 1, event);
  }
  return lists;
}

/** Lists the files of a run's latest workspace on another machine that could not be fetched. */
export function lastRefused(journal: Journal, runId: string): string[] {
  return lastLists(journal, runId).at(-1)?.paths ?? [];
}

/** Lists the files that stayed behind in any workspace of the run or of its children, since its work last landed. */
export function leftBehind(journal: Journal, run: Run): string[] {
  // Work that was discarded or undone comes back with a follow-up.
  const last = journal
    .eventsOf(run.id)
    .filter((event) => event.type === 'landing_changed')
    .findLast(({ landing }) => landing.state === 'landed' || landing.state === 'undone');
  const since = last?.landing.state === 'landed' ? last.seq : 0;
  const authors = journal.family(run.id).filter(({ id, landed }) => id === run.id || landed.length > 0);
  const lists = authors.flatMap(({ id }) => lastLists(journal, id)).filter(({ seq }) => seq > since);
  return [...new Set(lists.flatMap(({ paths }) => paths))];
}
