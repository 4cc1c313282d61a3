import type { Lines } from './hunks';
import { areAlike, hunksOf, isSameText, overlap, wordsOf } from './line-edits';

/** The versions of one file around a conflict. */
export interface Sides {
  /** The file that both sides started from, and the author's first version of it. */
  base: Lines;
  authors: Lines;
  /** The folder's version, and the version with which the author settled the conflict. */
  folders: Lines;
  settled: Lines;
  /** The edits to the file that are not the user's uncommitted work: agents' edits, and committed ones. */
  others: readonly { before: Lines; after: Lines }[];
}

/** Whether the way in which an author settled a conflict leaves out something that the user did to the file. */
export function dropsUsersSide({ base, authors, folders, settled, others }: Sides): boolean {
  const byOthers = others.flatMap(({ before, after }) =>
    hunksOf(before, after).map(({ start, end, added }) => ({ added, removed: before.slice(start, end) })),
  );
  const addedByOthers = new Set(byOthers.flatMap(({ added }) => added));
  const removedByOthers = new Set(byOthers.flatMap(({ removed }) => removed));
  const byAuthor = hunksOf(base, authors);
  const settling = hunksOf(folders, settled);
  // Lines that were only moved, or indented, are still there.
  const written = new Set(settling.flatMap(({ added }) => added.map((line) => line.trim())));

  return hunksOf(base, folders).some((edit) => {
    const old = base.slice(edit.start, edit.end);
    const rival = byAuthor.filter((hunk) => overlap(hunk, edit)).flatMap(({ added }) => added);
    const writtenAt = (from: number, to: number): string[] =>
      settling.filter(({ start, end }) => start <= to && from <= end).flatMap(({ added }) => added);
    if (edit.added.length === 0) {
      const removed = old.filter((line) => line.trim() && !removedByOthers.has(line));
      return bringsBack(removed, rival, writtenAt(edit.at, edit.at));
    }
    return edit.added.some((line, index) => {
      const at = edit.at + index;
      if (!line.trim() || addedByOthers.has(line) || written.has(line.trim())) return false;
      const isReplaced = settling.some(({ start, end }) => start <= at && at < end);
      return isReplaced && !isCombined(line, old, rival, writtenAt(edit.at, edit.at + edit.added.length));
    });
  });
}

/** Whether lines that the user removed are there again, as they were or as the author had edited them. */
function bringsBack(removed: Lines, rival: Lines, written: Lines): boolean {
  if (removed.length === 0 || written.length === 0) return false;
  if (isSameText(written, rival)) return true;
  const lines = written.map(wordsOf);
  return removed
    .filter((line) => /\w/.test(line))
    .slice(0, 50)
    .map(wordsOf)
    .some((words) => lines.some((other) => areAlike(words, other)));
}

/** Whether the text that replaced a user's line keeps at least half of the words that only the user added. */
function isCombined(line: string, old: Lines, rival: Lines, written: Lines): boolean {
  const wordsIn = (lines: Lines): Set<string> => new Set(lines.flatMap(wordsOf));
  const brought = wordsIn([line]).difference(wordsIn(old));
  const own = brought.difference(wordsIn(rival));
  const telling = [new Set([...own].filter((word) => /\w/.test(word))), own, brought].find(({ size }) => size > 0);
  // An edit that only removes or reorders words adds none. It counts as dropped if the author kept just its own lines.
  if (!telling) return written.some((each) => !rival.includes(each) && !old.includes(each));
  return telling.intersection(wordsIn(written)).size * 2 >= telling.size;
}
