import { type Landed, landedInProject } from '../../src-shared/runs';
import type { Transcript } from '../conversation/transcript';

type Work = Pick<Transcript, 'edits' | 'runs'>;
type Change = Work['edits'][number] | Landed;

/** The turns that have something in the project to undo. */
export function changedTurns({ edits, runs }: Work): string[] {
  const landed = [...runs.values()].filter((run) => landedInProject(run).length > 0);
  return [...new Set([...edits.filter(({ paths }) => paths.length > 0), ...landed].map(({ turnId }) => turnId))];
}

/** A turn's edits and landings in the project. Each stays the same object, however else its run changes. */
export function changesOfTurn({ edits, runs }: Work, turnId: string): Change[] {
  const isOwn = (work: { turnId: string }): boolean => work.turnId === turnId;
  return [...edits.filter(isOwn), ...[...runs.values()].filter(isOwn).flatMap(landedInProject)];
}

/** The files that undoing these would put back, in order of path, each with whether it was left deleted. */
export function filesOf(changes: readonly Change[]): Map<string, boolean> {
  const files = changes
    .toSorted((a, b) => a.seq - b.seq)
    .flatMap((change): [string, boolean][] => {
      if ('files' in change) return change.files.map(({ path, status }) => [path, status === 'deleted']);
      const gone = new Set(change.deleted);
      return change.paths.map((path) => [path, gone.has(path)]);
    });
  return new Map([...new Map(files)].sort(([a], [b]) => (a < b ? -1 : 1)));
}
