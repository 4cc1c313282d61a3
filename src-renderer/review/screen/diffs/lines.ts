import type { FileDiffMetadata, SelectedLineRange, SelectionSide } from '@pierre/diffs';
import type { HunkRange } from '../../../../src-shared/review';
import type { LineRange, Side } from '../shown';

export const LIBRARY_SIDE: Record<Side, SelectionSide> = { old: 'deletions', new: 'additions' };

/** A line of a hunk. It has a number on each side that has it, and `side` and `line` are what it goes by. */
export interface DiffLine {
  side: Side;
  line: number;
  old?: number;
  new?: number;
  hunk: number;
  isChanged: boolean;
}

const known = new WeakMap<object, DiffLine[]>();

/** Returns the lines of a diff's hunks, in the order of a unified diff. */
export function linesOf({ hunks }: Pick<FileDiffMetadata, 'hunks'>): DiffLine[] {
  const lines =
    known.get(hunks) ??
    hunks.flatMap(({ hunkContent, deletionStart, additionStart }, hunk) => {
      const next = { old: deletionStart, new: additionStart };
      const changed = (side: Side, length: number): DiffLine[] =>
        Array.from({ length }, () => ({ side, line: next[side], [side]: next[side]++, hunk, isChanged: true }));
      return hunkContent.flatMap((part): DiffLine[] =>
        part.type === 'change'
          ? [...changed('old', part.deletions), ...changed('new', part.additions)]
          : changed('new', part.lines).map((line) => ({ ...line, old: next.old++, isChanged: false })),
      );
    });
  known.set(hunks, lines);
  return lines;
}

/** Whether the last hunk has less context after it than git gives, which means that the file ends there. */
export function reachesEnd({ hunks }: Pick<FileDiffMetadata, 'hunks'>): boolean {
  const last = hunks.at(-1)?.hunkContent.at(-1);
  return last?.type !== 'context' || last.lines < 3;
}

/** Returns the first changed line of each hunk. */
export function hunkStarts(lines: readonly DiffLine[]): DiffLine[] {
  const changed = lines.filter(({ isChanged }) => isChanged);
  return changed.filter(({ hunk }, index) => hunk !== changed[index - 1]?.hunk);
}

export function hunksOf({ hunks }: Pick<FileDiffMetadata, 'hunks'>): HunkRange[] {
  return hunks.map(({ deletionStart, deletionCount, additionStart, additionCount }, index) => ({
    index,
    oldStart: deletionStart,
    oldLines: deletionCount,
    newStart: additionStart,
    newLines: additionCount,
  }));
}

function sideOf(side: SelectionSide | undefined): Side {
  return side === 'deletions' ? 'old' : 'new';
}

/** Returns the places in `lines` of a selection's two ends. An end that lies outside the hunks is -1. */
export function endsOf(
  lines: readonly DiffLine[],
  { start, side, end, endSide = side }: SelectedLineRange,
): [number, number] {
  return [
    lines.findIndex((line) => line[sideOf(side)] === start),
    lines.findIndex((line) => line[sideOf(endSide)] === end),
  ];
}

/** A selection that crosses from removed to added lines stands for the lines that the new file has of it. */
export function rangeOf(lines: readonly DiffLine[], selection: SelectedLineRange): Omit<LineRange, 'file'> {
  const { start, side, end, endSide = side } = selection;
  if (sideOf(side) === sideOf(endSide))
    return { side: sideOf(side), start: Math.min(start, end), end: Math.max(start, end) };
  const ends = endsOf(lines, selection);
  const inside = ends.includes(-1) ? [] : lines.slice(Math.min(...ends), Math.max(...ends) + 1);
  const numbers = inside.flatMap((line) => line.new ?? []);
  const onNewSide = sideOf(side) === 'new' ? start : end;
  return { side: 'new', start: numbers[0] ?? onNewSide, end: numbers.at(-1) ?? onNewSide };
}
