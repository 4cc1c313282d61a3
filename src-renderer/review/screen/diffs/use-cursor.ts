import type { CodeViewLineSelection } from '@pierre/diffs';
import { useState } from 'react';
import { useKeys } from '../keys';
import { goToFile, useReview } from '../review-store';
import type { ShownFile } from '../shown';
import { type DiffLine, endsOf, hunkStarts, LIBRARY_SIDE } from './lines';

interface Uses {
  files: readonly ShownFile[];
  /** Returns the lines that a file shows, which are none while it is folded. */
  linesIn: (file: ShownFile) => readonly DiffLine[];
  /** Returns the place among its lines of the first that is in view. */
  firstInView: (file: ShownFile) => number;
  scrollTo: (file: ShownFile, line: DiffLine, align: 'nearest' | 'center') => void;
  /** Goes on to the change before or after this one. */
  onPastEnd: (by: 1 | -1) => void;
}

export interface Cursor {
  selection: CodeViewLineSelection | null;
  select: (selection: CodeViewLineSelection | null) => void;
}

export function currentFile(files: readonly ShownFile[]): ShownFile | undefined {
  const { fileId } = useReview.getState();
  return files.find(({ id }) => id === fileId) ?? files[0];
}

/** The selected lines, which the mouse and the keys share. */
export function useCursor({ files, linesIn, firstInView, scrollTo, onPastEnd }: Uses): Cursor {
  const [selection, setSelection] = useState<CodeViewLineSelection | null>(null);

  function select(selected: CodeViewLineSelection | null): void {
    setSelection(selected);
    if (selected) useReview.setState({ fileId: selected.id });
  }

  function put(file: ShownFile, head: DiffLine, align: 'nearest' | 'center', anchor = head): void {
    const [side, endSide] = [LIBRARY_SIDE[anchor.side], LIBRARY_SIDE[head.side]];
    select({ id: file.id, range: { start: anchor.line, side, end: head.line, endSide } });
    scrollTo(file, head, align);
  }

  /** Moves to the next line or hunk. A file that shows no lines counts as one hunk. */
  function move(by: 1 | -1, unit: 'line' | 'hunk', extend = false): void {
    const file = currentFile(files);
    if (!file) return onPastEnd(by);
    const lines = linesIn(file);
    const stopsOf = (all: readonly DiffLine[]): readonly DiffLine[] => (unit === 'hunk' ? hunkStarts(all) : all);
    const align = unit === 'hunk' ? 'center' : 'nearest';
    const [anchor, head] = selection?.id === file.id ? endsOf(lines, selection.range) : [-1, -1];
    const from = head >= 0 ? head : firstInView(file) - (by === 1 ? 1 : 0);
    const stops = new Set(stopsOf(lines));
    const beyond = by === 1 ? lines.slice(from + 1) : lines.slice(0, Math.max(0, from)).reverse();
    const target = beyond.find((line) => stops.has(line));
    if (target) return put(file, target, align, extend ? lines[anchor] : undefined);
    if (extend) return;

    const neighbour = files[files.indexOf(file) + by];
    const first = neighbour && stopsOf(linesIn(neighbour)).at(by === 1 ? 0 : -1);
    if (neighbour && first) return put(neighbour, first, align);
    if (neighbour) {
      setSelection(null);
      goToFile(neighbour.id);
    } else if (unit === 'hunk') onPastEnd(by);
  }

  useKeys({
    nextHunk: () => move(1, 'hunk'),
    previousHunk: () => move(-1, 'hunk'),
    nextLine: () => move(1, 'line'),
    previousLine: () => move(-1, 'line'),
    extendDown: () => move(1, 'line', true),
    extendUp: () => move(-1, 'line', true),
  });
  return { selection, select };
}
