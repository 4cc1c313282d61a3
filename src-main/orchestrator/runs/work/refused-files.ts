import type { Run } from '../../../../src-shared/log/runs';
import type { Journal } from '../../conversation/journal';

/** Lists the files of a run's latest workspace on another machine that could not be fetched. */
export function lastRefused(journal: Journal, runId: string): string[] {
  const last = journal.eventsOf(runId).findLast(({ type }) => type === 'files_refused' || type === 'worktree_taken');
  return last?.type === 'files_refused' ? last.paths : [];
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
  const paths = authors.flatMap(({ id }) => {
    const events = journal.eventsOf(id).filter(({ type }) => type === 'files_refused' || type === 'worktree_taken');
    // Only a workspace's last list counts, because the run may have deleted a file when it was told.
    return events.flatMap((event, at) =>
      event.type === 'files_refused' && event.seq > since && events[at + 1]?.type !== 'files_refused'
        ? event.paths
        : [],
    );
  });
  return [...new Set(paths)];
}
