import { type Recorded, redoable, workOfTurn } from '../../src-shared/log/record';
import type { Transcript } from '../conversation/transcript';

type Work = Pick<Transcript, 'record'>;

/** Returns the ids of the turns that have files in the project, or an undo that can be redone. */
export function changedTurns({ record }: Work): string[] {
  const hasFiles = ({ files, reports = [] }: Recorded): boolean => files.length + reports.length > 0;
  return [...new Set(record.map(({ turnId }) => turnId))].filter(
    (turnId) => workOfTurn(record, turnId).some(hasFiles) || redoable(record, { turnId }),
  );
}

/** Returns a turn's edits and landings in the project. Each entry keeps its identity when its run changes. */
export function changesOfTurn({ record }: Work, turnId: string): Recorded[] {
  return workOfTurn(record, turnId);
}

/** Returns the paths that undoing these changes would restore, sorted, each mapped to whether the file was deleted. */
export function filesOf(changes: readonly Recorded[]): Map<string, boolean> {
  const files = changes.flatMap((change) =>
    change.files.map(({ path, status }) => [path, status === 'deleted'] as const),
  );
  return new Map([...new Map(files)].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Returns the git-ignored reports that a turn's commands wrote. Undo leaves those files, so they stay listed. */
export function reportsOfTurn({ record }: Work, turnId: string): string[] {
  const own = record.filter((entry) => entry.turnId === turnId);
  const changed = new Set(own.flatMap(({ written }) => written.map(({ path }) => path)));
  return [...new Set(own.flatMap(({ reports = [] }) => reports))].filter((path) => !changed.has(path));
}
