import type { Change } from '../../../src-shared/log/changes';
import { headingOf, type HunkHeading, type SelectedFile } from '../../../src-shared/log/selection';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { readBlob } from '../git/blobs';
import type { Edit, Version } from '../git/differences';
import { editsOf, LINK, withEdits } from '../git/trees';
import { type Layout, parentsOf, shown } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { linesOf } from './touching-edits';

/** Only `\n` ends a line here. With the `m` flag a carriage return in a file could pass for the start of a heading. */
const HEADING = /\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g;

/** Returns the change's base with only these files and hunks of the change made. No folder is touched. */
export async function treeOfSelection(
  { store, layout }: { store: Store; layout: Layout },
  change: Change,
  files: readonly SelectedFile[],
): Promise<Tree> {
  const edits = await editsOf(store, change);
  const byName = Map.groupBy(edits, ({ path }) => shown(layout, path));
  const unknown = files.filter(({ path }) => !byName.has(path)).map(({ path }) => path);
  if (unknown.length > 0)
    throw new ProblemError(`Nothing was landed, because the work does not change ${listSome(unknown)}.`);

  const taken: Edit[] = [];
  for (const [name, entries] of Map.groupBy(files, ({ path }) => path)) {
    const isWhole = entries.some(({ hunks }) => !hunks);
    const hunks = entries.flatMap((entry) => entry.hunks ?? []);
    for (const edit of byName.get(name) ?? [])
      taken.push(isWhole ? edit : { ...edit, to: await withHunks(store, name, edit, hunks) });
  }
  requireRoom(layout, edits, taken);
  // Removals go first, so that a file can take the place of a folder.
  const ordered = taken.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null));
  return withEdits(store, change.base, ordered);
}

/** Throws if a new file needs the name of a file or a folder whose removal is not selected. Git would remove it unasked. */
function requireRoom(layout: Layout, edits: readonly Edit[], taken: readonly Edit[]): void {
  const selected = new Set(taken.map(({ path }) => path));
  const added = new Set(taken.filter(({ from }) => !from).map(({ path }) => path));
  const folders = new Set(added.values().flatMap(parentsOf));
  const inTheWay = edits
    .filter(({ path, to }) => !to && !selected.has(path))
    .filter(({ path }) => folders.has(path) || parentsOf(path).some((parent) => added.has(parent)))
    .map(({ path }) => shown(layout, path));
  if (inTheWay.length > 0) {
    throw new ProblemError(
      `Nothing was landed, because a file and a folder cannot share a name. Select the deletion of ${listSome(inTheWay)} too.`,
    );
  }
}

/** Returns the file with only these hunks made. A change of its mode is no hunk, so that stays with the rest. */
async function withHunks(store: Store, name: string, edit: Edit, wanted: readonly HunkHeading[]): Promise<Version> {
  const { from, to } = edit;
  if (!from || !to || from.mode === LINK || to.mode === LINK)
    throw new ProblemError(`Nothing was landed, because ${name} cannot be split into hunks. Select the whole file.`);
  const hunks = await hunksBetween(store, from, to);
  const headings = new Set(wanted.map(headingOf));
  const [missing] = headings.difference(new Set(hunks.map(headingOf)));
  if (missing)
    throw new ProblemError(`Nothing was landed, because ${name} has no hunk ${missing}. Select the whole file.`);

  const [before, after] = [linesOf(await readBlob(store, from.id)), linesOf(await readBlob(store, to.id))];
  const pieces: string[][] = [];
  let done = 0;
  for (const { oldStart, oldLines, newStart, newLines } of hunks.filter((hunk) => headings.has(headingOf(hunk)))) {
    // Lines count from 1, but the side of a hunk that has no lines starts at 0.
    const [start, at] = [Math.max(0, oldStart - 1), Math.max(0, newStart - 1)];
    pieces.push(before.slice(done, start), after.slice(at, at + newLines));
    done = start + oldLines;
  }
  const content = Buffer.from([...pieces, before.slice(done)].flat().join(''), 'latin1');
  return { mode: from.mode, id: await store.writeObject('blob', content) };
}

async function hunksBetween(store: Store, from: Version, to: Version): Promise<HunkHeading[]> {
  const { stdout } = await store.git(['diff', '--no-ext-diff', '--unified=3', from.id, to.id]);
  return [...stdout.matchAll(HEADING)].map(([, oldStart, oldLines = 1, newStart, newLines = 1]) => ({
    oldStart: Number(oldStart),
    oldLines: Number(oldLines),
    newStart: Number(newStart),
    newLines: Number(newLines),
  }));
}
