import type { Anchor, Lines } from '../../../src-shared/log/comments';
import type { ReviewFile } from '../../../src-shared/review';
import type { LinePlace, ShownChange } from '../screen/shown';

/** A comment, a finding or a draft. */
export type Note = Anchor & { id: string; to?: string | null };

export type Range = Pick<Lines, 'start' | 'end'>;

/** Returns where lines are in another version of their file: null if they have changed, undefined if not yet known. */
export type Follow = (lines: Lines, blob: string) => Range | null | undefined;

export interface Placement extends LinePlace {
  /** The note's lines as this diff numbers them. This is null if the diff does not have them. */
  range: Range | null;
  isOutdated: boolean;
}

/** Whether a note was made on this change, or is for its author. */
export function belongsTo(note: Note, { id, run }: Pick<ShownChange, 'id' | 'run'>): boolean {
  return note.changeId === id || (id === run?.id && note.to === id);
}

export function isOn(note: Pick<Note, 'path'>, { path, oldPath }: Pick<ReviewFile, 'path' | 'oldPath'>): boolean {
  return note.path === path || note.path === oldPath;
}

/** Places the notes that this change's diff shows. A note whose place is not yet known is left out. */
export function placeNotes(
  notes: readonly Note[],
  change: ShownChange,
  files: readonly ReviewFile[],
  follow: Follow,
): Placement[] {
  // Work that is in the project also shows the notes that were made elsewhere on its lines.
  const isShared = change.kind === 'total' || change.kind === 'edits' || change.kind === 'landed';
  return notes.flatMap((note) => {
    const belongs = belongsTo(note, change);
    const parts = belongs || isShared ? files.filter((file) => isOn(note, file)).toReversed() : [];
    const [last] = parts;
    if (!last) return [];
    const { id, lines } = note;
    const top = { id, fileId: last.id, side: last.to ? 'new' : 'old', line: 0, range: null } as const;
    if (!lines) return belongs ? { ...top, isOutdated: false } : [];

    // Lines that have been rewritten are still on the old side of the diff that rewrites them.
    const sides = lines.side === 'new' ? (['new', 'old'] as const) : [lines.side];
    for (const side of sides) {
      for (const file of parts) {
        const blob = (side === 'new' ? file.to : file.from)?.id;
        const range = blob === undefined ? null : blob === lines.blob ? lines : follow(lines, blob);
        if (range === undefined) return [];
        if (range) return { id, fileId: file.id, side, line: range.end, range, isOutdated: side !== lines.side };
      }
    }
    return belongs ? { ...top, isOutdated: true } : [];
  });
}
