import { findHunks, type Hunk, type Lines } from '../merging/hunks';
import { isSameText, overlap } from '../merging/line-edits';

/** Comparing blocks the process, so a stretch that differs in more lines than this counts as wholly rewritten. */
const MOST_EDITS = 2000;
export const WORD = /[a-z\d\u0080-\u00ff]/i;

type Range = Pick<Hunk, 'start' | 'end'>;

/** The limit is not one of time, because the same files must give the same commit on a busy machine. */
export function hunksBetween(older: Lines, newer: Lines): Hunk[] {
  const shorter = Math.min(older.length, newer.length);
  let [start, tail] = [0, 0];
  while (start < shorter && older[start] === newer[start]) start++;
  while (start + tail < shorter && older.at(-1 - tail) === newer.at(-1 - tail)) tail++;
  const [removed, added] = [older.slice(start, older.length - tail), newer.slice(start, newer.length - tail)];
  if (removed.length + added.length === 0) return [];
  const found = removed.length > 0 && added.length > 0 && findHunks(removed, added, { maxEditLength: MOST_EDITS });
  return (found || [{ start: 0, end: removed.length, at: 0, added }]).map((hunk) => ({
    start: hunk.start + start,
    end: hunk.end + start,
    at: hunk.at + start,
    added: hunk.added,
  }));
}

/** Counts how many more times each line is in the newer text than in the older. */
export function surplusOf(older: Lines, newer: Lines): Map<string, number> {
  const surplus = new Map<string, number>();
  for (const line of newer) surplus.set(line, (surplus.get(line) ?? 0) + 1);
  for (const line of older) surplus.set(line, (surplus.get(line) ?? 0) - 1);
  return surplus;
}

function touch(a: Range, b: Range): boolean {
  return a.start <= b.end && b.start <= a.end;
}

/** Whether `outer` makes the edit of `inner`, perhaps among others. */
function holds(outer: Hunk, inner: Hunk): boolean {
  if (inner.start < outer.start || inner.end > outer.end) return false;
  if (inner.added.length === 0) return outer.added.length === 0;
  return outer.added.some((_, at) => inner.added.every((line, index) => outer.added[at + index] === line));
}

type Surplus = ReadonlyMap<string, number>;

/** A line that a hunk adds, or with a `sign` of -1 removes. */
interface Sign {
  line: string;
  sign: number;
}

/**
 * Returns the lines by which a hunk can be known in another text. Two comparisons can place the same hunk differently
 * among like lines, so its place alone does not tell. Lines that the edit only moves are no sign of it, and brackets
 * and empty lines count only for want of others.
 */
function signsOf(added: Lines, removed: Lines, ofEdit: Surplus): Sign[] {
  const all = [...added.map((line) => ({ line, sign: 1 })), ...removed.map((line) => ({ line, sign: -1 }))];
  const own = all.filter(({ line, sign }) => (ofEdit.get(line) ?? 0) * sign > 0);
  return own.some(({ line }) => WORD.test(line)) ? own.filter(({ line }) => WORD.test(line)) : own;
}

function showIn(signs: readonly Sign[], surplus: Surplus): boolean {
  return signs.filter(({ line, sign }) => (surplus.get(line) ?? 0) * sign > 0).length * 2 > signs.length;
}

type Placed = Range & { added: Lines };

function withHunks(text: Lines, hunks: readonly Placed[]): Lines {
  const parts = hunks.flatMap(({ start, added }, index) => [text.slice(hunks[index - 1]?.end ?? 0, start), added]);
  const lines = [...parts, text.slice(hunks.at(-1)?.end ?? 0)].flat();
  // A line that ended its file without a line end would run into what comes after it now.
  const end = lines[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  return lines.map((line, at) => (line.endsWith('\n') || at === lines.length - 1 ? line : line + end));
}

export interface Versions {
  /** The file before and after the edit. Both may hold lines that `onto` lacks. */
  before: Lines;
  after: Lines;
  /** The file as it is to get the edit. */
  onto: Lines;
  /** The file as the folder has it now. */
  folder: Lines;
}

/**
 * Makes an edit on another version of its file. A hunk is passed over if that version has it already, or if the folder
 * no longer has it. `isTangled` says that a hunk could not be made, because it changes lines that the version lacks.
 */
export function transplant({ before, after, onto, folder }: Versions): { lines: Lines; isTangled: boolean } {
  if (isSameText(before, onto) && isSameText(after, folder)) return { lines: after, isTangled: false };
  const others = hunksBetween(before, onto);
  const uncommitted = hunksBetween(onto, folder);
  const [ofEdit, gained, surplus] = [surplusOf(before, after), surplusOf(before, onto), surplusOf(onto, folder)];
  const placeOf = (line: number): number => {
    const last = others.findLast(({ end }) => end <= line);
    return last ? line - last.end + last.at + last.added.length : line;
  };
  const placed: (Placed & { isWanted: boolean })[] = [];
  /** These are the lines that the edit removes, and that were never in `onto`. */
  const foreign = new Set<string>();
  let isTangled = false;

  for (const hunk of hunksBetween(before, after)) {
    const removed = before.slice(hunk.start, hunk.end);
    const signs = signsOf(hunk.added, removed, ofEdit);
    const crossing = others.filter((other) => overlap(other, hunk));

    if (crossing.some(({ start, end }) => removed.length > 0 || start < end)) {
      for (const line of removed) if (WORD.test(line)) foreign.add(line);
      const around = [
        ...crossing.map(({ at, added }) => ({ start: at, end: at + added.length })),
        { start: placeOf(hunk.start), end: placeOf(hunk.end) },
      ];
      const isHeld = others.some((other) => holds(other, hunk));
      const isOpen = uncommitted.some((edit) => around.some((range) => touch(edit, range)));
      isTangled ||= !isHeld && (isOpen || showIn(signsOf(hunk.added, [], ofEdit), surplus));
      continue;
    }
    const start = placeOf(hunk.start);
    const place = { start, end: start + removed.length };
    const isEditedSince = uncommitted.some((edit) =>
      removed.length > 0 ? overlap(edit, place) : touch(edit, place) && edit.added.length > 0,
    );
    const isNew = crossing.length === 0 && !showIn(signs, gained);
    const isInFolder = showIn(signs, surplus);
    if (isInFolder || isNew) placed.push({ ...place, added: hunk.added, isWanted: isInFolder || isEditedSince });
  }

  // A hunk that only moves lines has no signs, and shows only in bringing the file closer to the folder's.
  const wanted = placed.filter(({ isWanted }) => isWanted);
  const distanceWith = (hunks: readonly Placed[]): number =>
    hunksBetween(withHunks(onto, hunks), folder).reduce(
      (sum, { start, end, added }) => sum + end - start + added.length,
      0,
    );
  const made = wanted.length < placed.length && distanceWith(placed) < distanceWith(wanted) ? placed : wanted;
  // An edit that moves a foreign line would bring it in as its own.
  isTangled ||= made.some(({ added }) => added.some((line) => foreign.has(line)));
  return { lines: withHunks(onto, made), isTangled };
}
