import { diffArrays } from 'diff';
import { splitLines } from '../../src-shared/text';

const CONTEXT = 3;
/** Comparing texts that differ in more lines would hold up the window, so the rest shows as replaced whole. */
const MOST_EDITS = 1000;

export interface ChangeLine {
  kind: 'same' | 'removed' | 'added';
  /** The line's number in the new text, or in the old text if it was removed. */
  number: number;
  /** The text includes its line end, because a line may differ only in that. */
  text: string;
}

/** Unchanged lines that are far from any change. */
export interface Gap {
  kind: 'gap';
  lines: ChangeLine[];
}

/** Compares two texts line by line. */
export function changeLines(before: string, after: string): ChangeLine[] {
  const [old, fresh] = [splitLines(before), splitLines(after)];
  const parts = diffArrays(old, fresh, { maxEditLength: MOST_EDITS }) ?? replacedWhole(old, fresh);
  let [oldNumber, newNumber] = [0, 0];
  return parts.flatMap(({ added, removed, value }) =>
    value.map((text): ChangeLine => {
      if (!added) oldNumber++;
      if (removed) return { kind: 'removed', number: oldNumber, text };
      return { kind: added ? 'added' : 'same', number: ++newNumber, text };
    }),
  );
}

/** Keeps the lines that both texts begin and end with, and replaces all between them. */
function replacedWhole(old: string[], fresh: string[]): { added?: boolean; removed?: boolean; value: string[] }[] {
  const shortest = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === fresh[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  return [
    { value: old.slice(0, head) },
    { removed: true, value: old.slice(head, old.length - tail) },
    { added: true, value: fresh.slice(head, fresh.length - tail) },
    { value: old.slice(old.length - tail) },
  ];
}

/** Gathers into gaps the unchanged lines that are not near a change. */
export function withGaps(lines: readonly ChangeLine[]): (ChangeLine | Gap)[] {
  const rows: (ChangeLine | Gap)[] = [];
  for (const [index, line] of lines.entries()) {
    const last = rows.at(-1);
    const near = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    if (near.some(({ kind }) => kind !== 'same')) rows.push(line);
    else if (last?.kind === 'gap') last.lines.push(line);
    else rows.push({ kind: 'gap', lines: [line] });
  }
  return rows;
}
