import type { Change } from '../../../src-shared/log/changes';
import type { ReviewFile, Work } from '../../../src-shared/review';
import { readBlob } from '../git/blobs';
import { differenceOf, type Edit, isSameVersion, type Version } from '../git/differences';
import { editTree } from '../git/tree-edits';
import { mergeLines } from '../merging/merge';
import { type Layout, shown } from '../paths';
import type { Store } from '../store/store';

/** What one or more writes did to a path. */
export interface NetEdit extends Edit, Pick<ReviewFile, 'change' | 'work' | 'during'> {
  /** The added and deleted lines as git prints them, where they are known. */
  counts?: string[] | undefined;
}

async function editsOfWork(store: Store, layout: Layout, piece: Work): Promise<NetEdit[]> {
  const { change, runId, command } = piece;
  const [wanted, unproven] = [piece.paths && new Set(piece.paths), new Set(piece.unproven)];
  const { edits, counts } = await differenceOf(store, change);
  const work = [{ change, runId }];
  return edits.flatMap((edit, index) => {
    const path = shown(layout, edit.path);
    if (wanted && !wanted.has(path)) return [];
    return { ...edit, change, work, counts: counts[index], ...(unproven.has(path) && { during: command }) };
  });
}

/**
 * Returns the file as it would be with what others wrote between two edits, and without the earlier edit. A diff from
 * there has the others' lines on both of its sides. Returns null if their lines cannot be told from the earlier edit's.
 */
async function withOthersLines(store: Store, earlier: Edit, later: Edit): Promise<Version | null> {
  if (!earlier.from || !earlier.to || !later.from) return null;
  const [before, written, found] = await Promise.all([
    readBlob(store, earlier.from.id),
    readBlob(store, earlier.to.id),
    readBlob(store, later.from.id),
  ]);
  const without = await mergeLines(store, written, before, found);
  // If the earlier edit was absent for a while, as between an undo and a redo, that merge is clean but loses it.
  if (!without || !(await mergeLines(store, before, without, written))?.equals(found)) return null;
  const mode = earlier.to.mode === later.from.mode ? earlier.from.mode : later.from.mode;
  return { mode, id: await store.writeObject('blob', without) };
}

/** Joins two edits to one path, or returns null if they have to be shown apart. */
async function joined(store: Store, earlier: NetEdit, later: NetEdit): Promise<NetEdit | null> {
  if (earlier.during !== later.during) return null;
  const from = (version: Version | null, base: Change['base']): NetEdit => ({
    ...later,
    from: version,
    change: { base, result: later.change.result },
    work: [...earlier.work, ...later.work],
    counts: undefined,
  });
  if (isSameVersion(earlier.to, later.from)) return from(earlier.from, earlier.change.base);
  const version = await withOthersLines(store, earlier, later);
  const edit = { path: later.path, fits: () => true, make: () => version };
  const base = version && (await editTree(store, earlier.change.base, [edit]));
  return base ? from(version, base) : null;
}

/** Adds up pieces of work, oldest first, and leaves out whatever others wrote between them. */
export async function netEdits(store: Store, layout: Layout, work: readonly Work[]): Promise<NetEdit[]> {
  const all = (await Promise.all(work.map((piece) => editsOfWork(store, layout, piece)))).flat();
  const byPath = [...Map.groupBy(all, ({ path }) => path).values()].map(async (edits) => {
    const parts: NetEdit[] = [];
    for (const edit of edits) {
      const last = parts.at(-1);
      const both = last && (await joined(store, last, edit));
      if (both) parts[parts.length - 1] = both;
      else parts.push(edit);
    }
    return parts.filter(({ from, to }) => !isSameVersion(from, to));
  });
  return (await Promise.all(byPath)).flat();
}
