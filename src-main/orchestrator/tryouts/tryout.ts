import type { Change } from '../../../src-shared/log/changes';
import type { LogEvent } from '../../../src-shared/log/events';

/** An open tryout, as folded from its events. */
export interface Tryout {
  id: string;
  worktreeId: string;
  /** The runs, in the order in which their changes were merged. */
  runIds: string[];
  /** What the folder holds, apart from the edits that have yet to join a change. */
  tree: string;
  /** The result of each run's change, as the folder has it. */
  results: Record<string, string>;
  setUp: Change;
  head: string | undefined;
  /** This is set while the folder is being given a newer tree. */
  updating?: Pick<Tryout, 'tree' | 'results'> | undefined;
}

/** Applies one event to the open tryouts. */
export function foldTryouts(tryouts: Map<string, Tryout>, event: LogEvent): void {
  if (event.type === 'tryout_opened') {
    const { tryoutId: id, worktreeId, runIds, tree, results, setUp, head } = event;
    tryouts.set(id, { id, worktreeId, runIds, tree, results, setUp, head });
  }
  const tryout = 'tryoutId' in event ? tryouts.get(event.tryoutId) : undefined;
  if (!tryout) return;
  if (event.type === 'tryout_closed') tryouts.delete(tryout.id);
  else if (event.type === 'tryout_updating')
    tryouts.set(tryout.id, { ...tryout, updating: { tree: event.tree, results: event.results } });
  else if (event.type === 'tryout_updated')
    tryouts.set(tryout.id, { ...tryout, ...(event.isWritten && tryout.updating), updating: undefined });
  else if (event.type === 'tryout_edited')
    tryouts.set(tryout.id, { ...tryout, tree: event.tree, results: { ...tryout.results, ...event.results } });
}
