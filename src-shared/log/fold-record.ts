import type { EventOf, LogEvent } from './events';
import { type Ledger, landingsOf, type Recorded, withEntry, workOfTurn } from './record';
import { isUnverified, landsInProject, type Run } from './runs';

/**
 * Applies one event to the record. A log of version 1 has no `applied` events, so there the events that announce a
 * write stand in for its entry. In later logs they follow the entry, and change nothing.
 */
export function foldRecord(record: Ledger, event: LogEvent, runs: ReadonlyMap<string, Run>): Ledger {
  switch (event.type) {
    case 'applied':
      return event.entries.reduce((earlier, entry) => withEntry(earlier, entry, event.seq), record);
    case 'landing_changed':
      return afterLanding(record, event, runs);
    case 'project_edited':
      return afterEdit(record, event);
    case 'turn_undone':
      return reversed(
        record,
        workOfTurn(record, event.turnId).filter(({ files }) => files.length > 0),
      );
    default:
      return record;
  }
}

function afterLanding(record: Ledger, event: EventOf<'landing_changed'>, runs: ReadonlyMap<string, Run>): Ledger {
  const { seq, runId, landing } = event;
  const run = runs.get(runId);
  if (landing.state === 'undone') return reversed(record, landingsOf(record, runId));
  if (!run || landing.state !== 'landed' || !landing.applied) return record;
  if (run.landed.some(({ change, isInferred }) => !isInferred && change.result === landing.applied?.result))
    return record;
  const entry = {
    id: `event-${seq}`,
    kind: 'landing',
    turnId: run.turnId,
    runId,
    change: landing.applied,
    files: run.change?.files ?? [],
    inProject: landing.inProject ?? landsInProject(run, runs),
    unverified: isUnverified(landing),
    isInferred: true,
  } as const;
  return withEntry(record, entry, seq);
}

function afterEdit(record: Ledger, { seq, turnId, change, paths, deleted }: EventOf<'project_edited'>): Ledger {
  const last = record.at(-1);
  if (last && !last.isInferred && last.change.result === change.result) return record;
  const gone = new Set(deleted);
  const files = paths.map(
    (path) =>
      ({ path, status: gone.has(path) ? 'deleted' : 'modified', additions: 0, deletions: 0, binary: false }) as const,
  );
  const entry = {
    id: `event-${seq}`,
    kind: 'edit',
    turnId,
    runId: null,
    change,
    files,
    inProject: true,
    isInferred: true,
  } as const;
  return withEntry(record, entry, seq);
}

function reversed(record: Ledger, entries: readonly Recorded[]): Ledger {
  if (entries.length === 0) return record;
  return record.map((entry) => (entries.includes(entry) ? { ...entry, files: [], isReversed: true } : entry));
}
