import type { Change } from '../../../src-shared/log/changes';
import { headingOf, type HunkHeading, type SelectedFile } from '../../../src-shared/log/selection';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import type { Edit, Version } from '../git/differences';
import { headingsOf, replacementOf, withReplacements } from '../git/file-lines';
import { editsOf, LINK, withEdits } from '../git/trees';
import { type Layout, parentsOf, shown } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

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
  const hunks = await headingsOf(store, from.id, to.id, ['--unified=3']);
  const headings = new Set(wanted.map(headingOf));
  const [missing] = headings.difference(new Set(hunks.map(headingOf)));
  if (missing)
    throw new ProblemError(`Nothing was landed, because ${name} has no hunk ${missing}. Select the whole file.`);

  const taken = hunks.filter((hunk) => headings.has(headingOf(hunk))).map(replacementOf);
  return { mode: from.mode, id: await withReplacements(store, from.id, to.id, taken) };
}
