import { existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Lease, Checkout } from '../checkouts/checkout';
import { holdsPackages } from '../copies/kinds-of-file';
import { fields, joinFields } from '../git/git';
import { finderIn, type Ground } from '../overlays/layers';
import { parentsOf, statOf, toBytes, toText, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import { walk, type Found } from '../walk';
import type { Tree } from '../worktrees';
import { isCache, kindOfFolder, type IgnoredKind } from './ignored-kinds';
import { recordFiles } from './project-snapshot';

/** These limits say how much is saved for a resumed run, of one ignored file or folder and of all together. */
const KEPT = { files: 50, bytes: 1024 ** 2, allFiles: 200 };
/** Where a run wrote more files than this in a folder of the user's, its report names the folder. */
const NAMED_FILES = 5;

/** The ignored files that a run has written. They are no part of its change. Paths are from the root. */
export interface ByProducts {
  /** The files and folders to name in the run's report. */
  named: GitPath[];
  /** The user's files that the run deleted, and the secrets and included files that it changed or made anew. */
  overwritten: GitPath[];
  generated: Tree | undefined;
  unsaved: GitPath[];
}

export interface Scanned {
  /** The ignored paths that did not come from the user. */
  ignored: readonly GitPath[];
  /** The ignored paths that were there when the run began, as the set-up command left them. */
  given: ReadonlySet<GitPath>;
  isCaptured(this: void, path: GitPath): boolean;
}

/** Saves the small by-products in the store, and names the rest. */
export async function saveByProducts(
  store: Store,
  layout: Layout,
  checkout: Checkout,
  lease: Lease,
  { ignored, given, isCaptured }: Scanned,
): Promise<ByProducts> {
  const { root } = checkout;
  // A worktree from an earlier release has no stamp.
  const since =
    lstatSync(existsSync(checkout.stamp) ? checkout.stamp : checkout.excludes, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const restored = new Set(lease.restored);
  /** The files at or below a path that the run wrote, outside caches. It stops at one more than can be kept. */
  const writtenIn = async (top: string): Promise<Found[]> => {
    const written = [];
    // An install adds or replaces whole packages, so a copy of the user's is not searched package by package.
    const isCopy = lease.copies.some(({ path }) => path === top);
    const enters = ({ path, name, stats }: Found): boolean =>
      !isCache(name) && (!isCopy || path === top || stats.mtimeMs >= since || holdsPackages(top, name));
    for await (const file of walk(root, top, enters)) {
      const path = toBytes(file.path);
      const isWritten = file.stats.isFile() && (file.stats.mtimeMs >= since || restored.has(path)) && !isCaptured(path);
      if (isWritten && written.push(file) > KEPT.files) break;
    }
    return written;
  };
  const made = await Promise.all(
    ignored.map(toText).map(async (entry): Promise<{ path: string; kind: IgnoredKind }> => {
      const path = entry.replace(/\/$/, '');
      return { path, kind: path === entry ? 'other' : await kindOfFolder(layout.root, path) };
    }),
  );
  const dependencies = new Set(lease.lent.filter(({ kind }) => kind === 'dependency').map(({ path }) => toBytes(path)));
  const included = new Set(lease.provided.filter((path) => !dependencies.has(path)));
  const stubs = lease.missing.map((path) => ({ path, kind: 'other' as const }));
  const named = ignored.filter((path) => !given.has(path));
  const found: ByProducts = { named, overwritten: [], generated: undefined, unsaved: [] };
  const kept = new Set<GitPath>();

  for (const entry of [...stubs, ...made, ...lease.lent].filter(({ path }) => !isCache(posix.basename(path)))) {
    const files = await writtenIn(entry.path);
    // An included file holds the user's secrets, which stay out of the store.
    const paths = files.map(({ path }) => toBytes(path)).filter((path) => !included.has(path));
    const isLent = lease.lent.includes(entry) && entry.kind !== 'dependency';
    if (isLent && entry.kind === 'other' && !statOf(join(layout.root, entry.path)))
      found.overwritten.push(toBytes(entry.path));
    if (paths.length === 0) continue;
    const bytes = files.reduce((sum, { stats }) => sum + stats.size, 0);
    const isSource = entry.kind === 'other' || entry.kind === 'generated';
    const isSmall = files.length <= KEPT.files && bytes <= KEPT.bytes && kept.size + paths.length <= KEPT.allFiles;
    const whole = toBytes(entry.path) + (files[0]?.path === entry.path ? '' : '/');
    if (isSource && isSmall) for (const path of paths) kept.add(path);
    else found.unsaved.push(whole);
    if (isLent || given.has(whole)) found.named.push(...(files.length <= NAMED_FILES ? paths : [whole]));
  }
  for (const path of [...included].map(toText).concat(lease.missing))
    if ((await writtenIn(path)).length > 0) found.overwritten.push(toBytes(path));
  if (kept.size > 0) found.generated = await recordFiles(store, { ...layout, root }, [...kept]);
  return found;
}

/** Writes saved by-products into a fresh checkout, wherever the tree has no file, and returns their paths. */
export async function restoreByProducts(store: Store, { root, beneath }: Ground, generated: Tree): Promise<GitPath[]> {
  await using folder = await store.temporaryFolder();
  const on = { root, index: join(folder.path, 'index') };
  await store.git(['read-tree', generated], { on });
  const paths = [...fields((await store.git(['ls-files', '-z'], { on })).stdout)];
  const find = finderIn([root, ...beneath]);
  const hasPlace = (path: GitPath): boolean =>
    !find(path) && parentsOf(path).every((parent) => find(parent)?.stats.isDirectory() ?? true);
  await store.git(['checkout-index', '-z', '--stdin'], {
    on,
    input: joinFields(paths.filter(hasPlace)),
    exitCodes: [0, 1, 128],
  });
  return paths;
}
