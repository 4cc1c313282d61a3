import { splitLines } from '../../../src-shared/text';
import { findHunks, type Hunk } from './hunks';

/** Comparing files that differ in more lines than this would hold up the window. */
const MOST_EDITS = 1000;

function linesOf(content: Buffer): string[] {
  return splitLines(content.toString('latin1'));
}

/** Merges edits that lie on neighbouring lines, which git takes for a conflict. Null when they share a line. */
export function mergeTouching(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | null {
  if ([base, ours, theirs].some((content) => content.includes(0))) return null;
  const lines = linesOf(base);
  const [mine, other] = [ours, theirs].map((side) => findHunks(lines, linesOf(side), { maxEditLength: MOST_EDITS }));
  if (!mine || !other) return null;
  const merged: string[][] = [];
  let last: Hunk | undefined;
  for (const hunk of [...mine, ...other].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (last && hunk.start === last.start && hunk.end === last.end) {
      if (hunk.added.join('') === last.added.join('')) continue;
      return null;
    }
    if (last && hunk.start < last.end) return null;
    merged.push(lines.slice(last?.end ?? 0, hunk.start), hunk.added);
    last = hunk;
  }
  const all = [...merged, lines.slice(last?.end ?? 0)].flat();
  // A line that ended its file without a line end would run into what was added after it.
  return all.slice(0, -1).every((line) => line.endsWith('\n')) ? Buffer.from(all.join(''), 'latin1') : null;
}
