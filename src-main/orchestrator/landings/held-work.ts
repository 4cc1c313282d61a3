import { mayPassWithOthers, type Run } from '../../../src-shared/log/runs';
import type { Journal } from '../conversation/journal';

/** Leaving out each change in turn costs one verify run per change, so it is done only for this many or fewer. */
const MOST_TO_LEAVE_OUT = 5;

/** Whether one of the other runs has landed since this one was held. */
export function isOutdated(journal: Journal, runId: string, others: readonly string[]): boolean {
  const heldAt = journal.eventsOf(runId).findLast(({ type }) => type === 'landing_changed')?.seq ?? Infinity;
  return others.some((id) => journal.run(id).landed.some(({ seq }) => seq > heldAt));
}

/** Returns the groups of these ended runs that might pass verify together, in the order in which to try them. */
export function groupsToTry(journal: Journal, runs: readonly Run[]): string[][] {
  const held = runs.filter((run) => mayPassWithOthers(run) && run.landing.verification?.outcome !== 'could_not_run');
  const above = runs.filter(
    ({ landing, change }) => landing.approved && held.some(({ id }) => change?.builtOn.includes(id)),
  );
  const all = [...held, ...above];
  if (all.every(({ landing }) => landing.together)) return [];

  // If the project fails anyway, the cause is probably none of the changes, and every smaller group would fail too.
  const mayHideOneBad =
    all.length <= MOST_TO_LEAVE_OUT && held.every(({ landing }) => landing.verification?.outcome === 'failed');
  const groups = [all, ...(mayHideOneBad ? all.map((left) => all.filter((run) => run !== left)) : [])];
  const isThere = (id: string, group: readonly Run[]): boolean =>
    group.some((run) => run.id === id) || journal.run(id).landing.state === 'landed';
  return groups
    .map((group) => group.filter(({ change }) => change?.builtOn.every((id) => isThere(id, group))).map(({ id }) => id))
    .filter((ids) => ids.length > 1);
}
