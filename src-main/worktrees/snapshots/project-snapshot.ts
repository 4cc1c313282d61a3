import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { removeFileSync } from '../../common/held-files';
import { uncountedEdits } from '../git/differences';
import { gone } from '../git/git';
import { indexEntries, type IndexEntries } from '../git/index-entries';
import { isTooBroad } from '../layout';
import { respell } from '../letter-case';
import { isUnder, stampOf, statOf, type GitPath, type Layout } from '../paths';
import { packTrees } from '../store/pack-trees';
import type { Store, Tracked } from '../store/store';
import type { Tree } from '../worktrees';
import { makeFirstIndex } from './first-index';
import { addAsStaged } from './held';
import { dropIfDamaged, isFew, PACK_FROM, planUpdate, refreshIndex, touchedFiles, updateIndex } from './indexing';
import { listProject } from './listing';
import { notePaths, noteTaker } from './note-taking';
import { tooWide } from './size-limits';

/** What the project's index holds. */
interface Indexed {
  tree: Tree;
  files: IndexEntries;
}

interface Snapshot {
  tree: Tree;
  /** Another program has locked these files. The tree has each as it was last seen, if it ever was. */
  held: GitPath[];
}

export function projectIndex(store: Store, { root }: Layout): Tracked {
  return { root, index: join(store.dir, 'index') };
}

export async function requireCopyable(store: Store, { root, dir }: Layout): Promise<void> {
  if (!existsSync(dir)) throw gone(dir);
  if (isTooBroad(root))
    throw await tooWide(root, `${root} is, or holds, a whole home folder or drive, which is never copied.`);
  if (root === store.home.dir) throw new ProblemError(`${root} is Muster's own folder. Open another one.`, 'folder');
}

/** Works out an index's entries from what it held before a small update, which is quicker than reading them all. */
async function afterSmallUpdate(store: Store, before: Indexed, tree: Tree, touched: GitPath[]): Promise<Indexed> {
  const files = new Map(before.files);
  const changedAt = Date.now();
  for (const path of touched) {
    const entry = files.get(path);
    if (entry) files.set(path, { ...entry, changedAt });
  }
  for (const { path, to } of await uncountedEdits(store, { base: before.tree, result: tree })) {
    if (to) files.set(path, { ...to, changedAt });
    else files.delete(path);
  }
  return { tree, files };
}

/** Brings the project's index up to date with its folder. What the index holds is read from it, unless it is `known`. */
async function update(
  store: Store,
  on: Tracked,
  include: readonly GitPath[],
  held: Set<GitPath>,
  known?: Indexed,
): Promise<Indexed> {
  const comparing = touchedFiles(store, on);
  const [listing, touched] = await Promise.all([listProject(store, on.root), comparing]).finally(() => comparing);
  const { platform } = store.home;
  const hidden = store.home.pathsIn(on.root);
  for (const path of include) if (!listing.has(path) && !isUnder(path, hidden)) listing.set(path, false);
  await respell(on.root, listing);
  const isTracked = (path: GitPath): boolean => listing.get(path) ?? false;

  // Files that were only touched, as by switching to a branch and back, must not be compressed or counted again.
  const isSlight = isFew(on.root, touched);
  if (!isSlight) await refreshIndex(store, on);
  const changed = isSlight ? touched : await touchedFiles(store, on);
  const before = isSlight ? known : undefined;
  const isFirst = listing.size >= PACK_FROM && !existsSync(on.index);
  const indexed = isFirst
    ? await makeFirstIndex(
        store,
        on,
        (await planUpdate(on.root, { refresh: listing.keys(), isTracked }, platform)).paths,
      )
    : (before?.files ?? (await indexEntries(store, on.index)));

  const refresh = [
    ...changed.filter((path) => listing.has(path)),
    ...listing.keys().filter((path) => !indexed.has(path)),
  ];
  const drop = Array.from(indexed.keys().filter((path) => !listing.has(path)));
  const { signal } = store.home.closing;
  const wasUpdated = await updateIndex(store, on, { refresh, drop, indexed, isTracked, held, signal });
  await addAsStaged(
    store,
    on,
    [...held].filter((path) => !indexed.has(path) && isTracked(path)),
  );
  if (before && !wasUpdated) return before;
  const isLarge = isFirst || refresh.length >= PACK_FROM;
  if (before && !isLarge) return afterSmallUpdate(store, before, await store.writeTree(on), touched);
  const files = wasUpdated ? await indexEntries(store, on.index) : indexed;
  if (isLarge) await packTrees(store, files).catch((error: unknown) => logSwallowed('packing trees', error));
  return { tree: await store.writeTree(on), files };
}

/** Returns the function that snapshots a project. Its caller holds the folder's `files` lock. */
export function projectSnapshotter(store: Store, layout: Layout): (include: readonly GitPath[]) => Promise<Snapshot> {
  const on = projectIndex(store, layout);
  const takeNotes = noteTaker(store, layout);
  let last: { indexed: Indexed; stamp: string } | undefined;
  return async (include) => {
    const begunAt = Date.now();
    await requireCopyable(store, layout);
    // With the lock held, this can only be what a killed process left.
    removeFileSync(`${on.index}.lock`);
    const known = last?.stamp === stampOf(statOf(on.index)) ? last.indexed : undefined;
    last = undefined;
    if (!known) await dropIfDamaged(on);
    const held = new Set<GitPath>();
    const indexed = await update(store, on, include, held, known);
    await takeNotes(begunAt, indexed.files);
    last = { indexed, stamp: stampOf(statOf(on.index)) };
    return { tree: indexed.tree, held: [...held] };
  };
}

/** Returns a tree of only these files. */
export async function recordFiles(store: Store, layout: Layout, named: readonly GitPath[]): Promise<Tree> {
  await using folder = await store.temporaryFolder();
  const on = { root: layout.root, index: join(folder.path, 'index') };
  const listing = new Map(named.map((path) => [path, false]));
  await respell(layout.root, listing);
  const paths = [...listing.keys()];
  await updateIndex(store, on, { refresh: paths });
  await notePaths(store, layout, on.index, paths);
  return await store.writeTree(on);
}
