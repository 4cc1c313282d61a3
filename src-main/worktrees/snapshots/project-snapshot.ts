import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { gone } from '../git/git';
import { isTooBroad } from '../layout';
import { respell } from '../letter-case';
import { isUnder, stampOf, statOf, type GitPath, type Layout } from '../paths';
import { packFolder } from '../store/object-files';
import type { Store, Tracked } from '../store/store';
import type { Tree } from '../worktrees';
import { dropIfDamaged, PACK_FROM, scan, updateIndex } from './indexing';
import { listProject } from './listing';
import { notePaths, noteTaker } from './note-taking';
import { tooWide } from './size-limits';

export function projectIndex(store: Store, { root }: Layout): Tracked {
  return { root, index: join(store.dir, 'index') };
}

export async function requireCopyable(store: Store, { root, dir }: Layout): Promise<void> {
  if (!existsSync(dir)) throw gone(dir);
  if (isTooBroad(root))
    throw await tooWide(root, `${root} is, or holds, a whole home folder or drive, which is never copied.`);
  if (root === store.home.dir) throw new ProblemError(`${root} is Muster's own folder. Open another one.`, 'folder');
}

/**
 * Every checkout reads the tree of every folder, which is quicker from a pack than from a file each. This was measured
 * only together with the pool's second fill: 20 runs on 10,000 files went from 10.5 s to 4.3 s.
 */
async function packTrees(store: Store, on: Tracked): Promise<void> {
  const options = ['-q', '--indexed-objects', '--incremental', '--non-empty', '--window=0'];
  await store.git(['pack-objects', ...options, join(packFolder(store.dir), 'pack')], { on });
}

/** Returns the function that snapshots a project. Its caller holds the folder's `files` lock. */
export function projectSnapshotter(store: Store, layout: Layout): (include: readonly GitPath[]) => Promise<Tree> {
  const on = projectIndex(store, layout);
  const hidden = store.home.pathsIn(layout.root);
  let last: { tree: Tree; stamp: string } | undefined;
  const takeNotes = noteTaker(store, layout, on.index);
  return async (include) => {
    const begunAt = Date.now();
    await requireCopyable(store, layout);
    // With the lock held, this can only be what a killed process left.
    rmSync(`${on.index}.lock`, { force: true });
    await dropIfDamaged(on);
    const known = last?.stamp === stampOf(statOf(on.index)) ? last.tree : undefined;
    last = undefined;
    const scanning = scan(store, on);
    const [listing, { indexed, changed }] = await Promise.all([listProject(store, layout.root), scanning]).finally(
      () => scanning,
    );
    for (const path of include) if (!listing.has(path) && !isUnder(path, hidden)) listing.set(path, false);
    await respell(layout.root, listing);

    const refresh = [
      ...changed.filter((path) => listing.has(path)),
      ...listing.keys().filter((path) => !indexed.has(path)),
    ];
    const drop = [...indexed].filter((path) => !listing.has(path));
    const isTracked = (path: GitPath): boolean => listing.get(path) ?? false;
    const wasUpdated = await updateIndex(store, on, {
      refresh,
      drop,
      indexed,
      isTracked,
      signal: store.home.closing.signal,
    });
    const tree = known && !wasUpdated ? known : await store.writeTree(on);
    if (wasUpdated && refresh.length >= PACK_FROM) await packTrees(store, on);
    await takeNotes(begunAt);
    last = { tree, stamp: stampOf(statOf(on.index)) };
    return tree;
  };
}

/** Returns a tree of only these files. */
export async function recordFiles(store: Store, layout: Layout, paths: readonly GitPath[]): Promise<Tree> {
  await using folder = await store.temporaryFolder();
  const on = { root: layout.root, index: join(folder.path, 'index') };
  await updateIndex(store, on, { refresh: paths });
  await notePaths(store, layout, on.index, paths);
  return await store.writeTree(on);
}
