import { copyFileSync, lutimesSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { renamePathSync } from '../../common/held-files';
import type { Checkout } from '../checkouts/checkout';
import { randomName } from '../files';
import { copyOut } from '../git/trees';
import { located, onDisk, shown, statOf, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { updateIndex, type Scan } from './indexing';

/** Only so many new files are read, because they matter here only as the places that others may have moved to. */
const NEW_FILES = 2000;
const NEW_BYTES = 16 * 1024 ** 2;

/** Returns a rough tree of a worktree's files. The index is left alone, so nothing becomes part of the work by this. */
export async function peek(
  store: Store,
  checkout: Checkout,
  { indexed, changed, untracked }: Scan,
  indexedTree: Tree | undefined,
): Promise<Tree> {
  if (indexedTree && changed.length === 0 && untracked.length === 0) return indexedTree;
  await checkout.requireIndex();
  await using folder = await store.temporaryFolder();
  const on = { root: checkout.root, index: join(folder.path, 'index') };
  const { atime, mtime } = statSync(checkout.index);
  copyFileSync(checkout.index, on.index);
  // Git trusts an entry only if it is older than the index, so a newer copy would hide a recent edit.
  utimesSync(on.index, atime, mtime);
  const isSmall = (path: string): boolean => (statOf(onDisk(checkout.root, path))?.size ?? 0) < NEW_BYTES;
  const added = untracked.slice(0, NEW_FILES).filter(isSmall);
  const isTracked = (path: string): boolean => indexed.has(path);
  await updateIndex(store, on, { refresh: [...changed, ...added], indexed, isTracked, held: new Set() });
  return await store.writeTree(on);
}

/** Puts a tree's version of these files inside the worktree's `.git`, where its run can read them and nothing captures them. */
export async function offerCopies(
  store: Store,
  { root }: Checkout,
  layout: Layout,
  tree: Tree,
  paths: readonly string[],
): Promise<{ folder: string | null; absent: string[] }> {
  await using temporary = await store.temporaryFolder();
  const copies = join(temporary.path, 'files');
  const wanted = paths.flatMap((path) => located(layout, [path]).slice(0, 1));
  const present = await copyOut(store, tree, wanted, copies);
  const absent = [...new Set(wanted).difference(new Set(present))].map((path) => shown(layout, path));
  if (present.length === 0 || !statOf(join(layout.root, '.git'))?.isDirectory()) return { folder: null, absent };
  const folder = `.git/uncommitted-${randomName()}`;
  // Nothing can be renamed into an overlay. Touching `.git` puts it in the upper layer, which is a plain folder.
  lutimesSync(join(layout.root, '.git'), new Date(), new Date());
  renamePathSync(copies, join(root, folder));
  return { folder: [shown(layout, folder), layout.prefix].filter(Boolean).join('/'), absent };
}
