import { findHunks, type Hunk, type Lines } from './hunks';

/** Comparing blocks the process, so two texts that take longer than this count as wholly rewritten. */
const DIFF_MS = 100;

/** Splits a text into lines without their ends, since a repository may use other line ends than its folder does. */
export function splitLines(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

export function hunksOf(older: Lines, newer: Lines): Hunk[] {
  return findHunks(older, newer, { timeout: DIFF_MS }) ?? [{ start: 0, end: older.length, at: 0, added: [...newer] }];
}

export function wordsOf(line: string): string[] {
  return line.match(/[\w\u0080-\u00ff]+|\S/g) ?? [];
}

export function isSameText(a: Lines, b: Lines): boolean {
  return a.length === b.length && a.every((line, index) => line === b[index]);
}

/** Whether the two lists share at least half as many items as the longer one has. */
export function areAlike(a: Lines, b: Lines): boolean {
  const known = new Set(a);
  return b.filter((item) => known.has(item)).length * 2 >= Math.max(a.length, b.length);
}

export function overlap(a: Pick<Hunk, 'start' | 'end'>, b: Pick<Hunk, 'start' | 'end'>): boolean {
  return (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);
}

/** Takes an earlier edit out of a text. Those of its lines that have been edited again since stay as they are. */
export function withoutEdit(text: Lines, edit: { before: Lines; after: Lines }): Lines {
  const since = hunksOf(edit.after, text);
  const back = hunksOf(edit.after, edit.before).filter((hunk) => !since.some((other) => overlap(hunk, other)));
  const parts: Lines[] = [];
  let done = 0;
  for (const { start, end, added } of [...since, ...back].sort((a, b) => a.start - b.start || a.end - b.end)) {
    parts.push(edit.after.slice(done, start), added);
    done = end;
  }
  return [...parts, edit.after.slice(done)].flat();
}

export interface Versions {
  /** The file as git has it, and as the user has made it since. */
  saved: Lines;
  users: Lines;
  /** The file before and after the change in question. */
  before: Lines;
  after: Lines;
}

/**
 * Whether a change reverses one of the user's edits to a file. New lines in place of the user's count as further
 * editing of them. If git may have reset the file first, the new lines must also resemble the user's.
 */
export function reversesAnEdit({ saved, users, before, after }: Versions, mayBeReset: boolean): boolean {
  const edits = hunksOf(saved, users);
  if (edits.length === 0) return false;
  const standing = (text: Lines): boolean[] => {
    const hunks = hunksOf(saved, text);
    const lost = hunksOf(users, text);
    return edits.map((edit) => {
      const own = edit.added.flatMap((line, index) => (line.trim() ? [{ line, at: edit.at + index }] : []));
      if (own.some(({ at }) => !lost.some(({ start, end }) => start <= at && at < end))) return true;
      // Lines that were only moved, or indented, are still there.
      const added = new Set(hunks.flatMap((hunk) => hunk.added.map((line) => line.trim())));
      if (own.length > 0 && own.every(({ line }) => added.has(line.trim()))) return true;
      if (own.length === 0 && edit.start === edit.end) return true;
      // An edit that removed lines is reversed once they are back, whatever was added beside them.
      const inItsPlace = hunks.filter((hunk) =>
        edit.start < edit.end
          ? hunk.start < hunk.end && overlap(hunk, edit)
          : hunk.start <= edit.start && edit.start <= hunk.end && hunk.added.length > 0,
      );
      if (inItsPlace.length === 0) return false;
      if (!mayBeReset || own.length === 0) return true;
      const lines = inItsPlace.flatMap((hunk) => hunk.added).map(wordsOf);
      return own.slice(0, 50).some(({ line }) => lines.some((words) => areAlike(wordsOf(line), words)));
    });
  };
  const [was, is] = [standing(before), standing(after)];
  return was.some((stood, index) => stood && !is[index]);
}
