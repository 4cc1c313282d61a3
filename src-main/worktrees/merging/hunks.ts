import { diffArrays } from 'diff';

export type Lines = readonly string[];

/** The older text's lines from `start` up to `end` are replaced by `added`, which begins at `at` in the newer text. */
export interface Hunk {
  start: number;
  end: number;
  at: number;
  added: string[];
}

/** Finds where two texts differ. Comparing blocks the process, so past the limit this gives up and returns null. */
export function findHunks(
  older: Lines,
  newer: Lines,
  limit: { timeout: number } | { maxEditLength: number },
): Hunk[] | null {
  const parts = diffArrays([...older], [...newer], limit);
  if (!parts) return null;
  const hunks: Hunk[] = [];
  let [start, at] = [0, 0];
  let open: Hunk | undefined;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) open = undefined;
    else if (!open) hunks.push((open = { start, end: start, at, added: [] }));
    if (!added) start += value.length;
    if (!removed) at += value.length;
    if (open) open.end = start;
    if (open && added) open.added = open.added.concat(value);
  }
  return hunks;
}
