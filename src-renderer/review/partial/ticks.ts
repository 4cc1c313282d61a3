import { headingOf, type HunkHeading, type SelectedFile } from '../../../src-shared/log/selection';
import { plural } from '../../../src-shared/text';

/** A row of the review. A renamed file is one row, and lands as the removal of one path and the addition of another. */
export interface Row {
  path: string;
  oldPath?: string;
}

/** What is ticked in one change, by each row's path. A row with no `hunks` is ticked whole. */
export type Ticks = ReadonlyMap<string, Row & { hunks?: HunkHeading[] }>;

/** Ticks these files whole, or unticks them if they all are. */
export function withFilesToggled(ticks: Ticks, rows: readonly Row[]): Ticks {
  const next = new Map(ticks);
  const areTicked = tickOf(ticks, rows) === 'all';
  for (const { path, oldPath } of rows) {
    if (areTicked) next.delete(path);
    else next.set(path, { path, oldPath });
  }
  return next;
}

/** Ticking the last of a file's hunks ticks the file, and so a change of its mode too. */
export function withHunkToggled(ticks: Ticks, path: string, hunk: HunkHeading, all: readonly HunkHeading[]): Ticks {
  const hunks = all
    .filter((each) => isHunkTicked(ticks, path, each) !== (headingOf(each) === headingOf(hunk)))
    .map(({ oldStart, oldLines, newStart, newLines }) => ({ oldStart, oldLines, newStart, newLines }));
  const next = new Map(ticks);
  if (hunks.length === 0) next.delete(path);
  else next.set(path, hunks.length === all.length ? { path } : { path, hunks });
  return next;
}

export function tickOf(ticks: Ticks, rows: readonly Row[]): 'all' | 'some' | 'none' {
  if (!rows.some(({ path }) => ticks.has(path))) return 'none';
  return rows.every(({ path }) => ticks.has(path) && !ticks.get(path)?.hunks) ? 'all' : 'some';
}

export function isHunkTicked(ticks: Ticks, path: string, hunk: HunkHeading): boolean {
  const row = ticks.get(path);
  return row !== undefined && (row.hunks?.some((each) => headingOf(each) === headingOf(hunk)) ?? true);
}

export function selectedFiles(ticks: Ticks): SelectedFile[] {
  return [...ticks.values()].flatMap(({ path, oldPath, hunks }) => [
    ...(oldPath === undefined ? [] : [{ path: oldPath }]),
    { path, hunks },
  ]);
}

export function describeTicks(ticks: Ticks): string {
  const rows = [...ticks.values()];
  const [files, hunks] = [rows.filter((row) => !row.hunks).length, rows.flatMap((row) => row.hunks ?? []).length];
  return [files > 0 && plural(files, 'file'), hunks > 0 && plural(hunks, 'hunk')].filter(Boolean).join(' and ');
}
