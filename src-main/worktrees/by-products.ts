import { lutimesSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fields } from './git';
import { isCache, kindOfFolder, type IgnoredKind } from './ignored-kinds';
import { isUnder, onDisk, statOf, toBytes, toText, type GitPath, type Place } from './paths';
import { recordFiles } from './project-snapshot';
import type { Lease, Slot } from './slot';
import type { Store } from './store';
import { walk, type Found } from './walk';
import type { Tree } from './worktrees';

/** What is kept of one ignored file or folder, and of all together, for when the run is resumed. */
const KEPT = { files: 50, bytes: 1024 ** 2, allFiles: 200 };
/** Where a run wrote more files than this in a folder of the user's, its report names the folder. */
const NAMED_FILES = 5;

/** The ignored files that a run has written. They are no part of its change. Paths are from the root. */
export interface ByProducts {
  /** What it wrote in ignored folders of the user's. */
  inLent: GitPath[];
  /** Secrets and included files of the user's that it changed, or made its own of. */
  overwritten: GitPath[];
  generated: Tree | undefined;
  unsaved: GitPath[];
}

/** The files at or below a path that the run wrote, outside caches. It stops at one more than can be kept. */
async function writtenIn(root: string, path: string, since: number): Promise<Found[]> {
  const written = [];
  for await (const found of walk(root, path, ({ name }) => !isCache(name))) {
    if (found.stats.isFile() && found.stats.mtimeMs >= since && written.push(found) > KEPT.files) break;
  }
  return written;
}

/** Saves the small by-products in the store, and names the rest. */
export async function saveByProducts(
  store: Store,
  place: Place,
  slot: Slot,
  lease: Lease,
  { ignored, captured }: { ignored: readonly GitPath[]; captured: ReadonlySet<GitPath> },
): Promise<ByProducts> {
  const { root } = place;
  // A worktree from an earlier release has no stamp.
  const since = Number((statOf(slot.stamp) ?? statOf(slot.excludes))?.mtimeMs ?? 0);
  const made = await Promise.all(
    ignored.map(toText).map(async (entry): Promise<{ path: string; kind: IgnoredKind }> => {
      const path = entry.replace(/\/$/, '');
      return { path, kind: path === entry ? 'other' : await kindOfFolder(root, path) };
    }),
  );
  const dependencies = new Set(lease.lent.filter(({ kind }) => kind === 'dependency').map(({ path }) => toBytes(path)));
  const included = new Set(lease.provided.filter((path) => !dependencies.has(path)));
  const stubs = lease.missing.map((path) => ({ path, kind: 'other' as const }));
  const found: ByProducts = { inLent: [], overwritten: [], generated: undefined, unsaved: [] };
  const kept = new Set<GitPath>();

  for (const entry of [...stubs, ...made, ...lease.lent].filter(({ path }) => !isCache(posix.basename(path)))) {
    const files = await writtenIn(root, entry.path, since);
    // An included file holds the user's secrets, which stay out of the store.
    const paths = files.map(({ path }) => toBytes(path)).filter((path) => !included.has(path) && !captured.has(path));
    if (paths.length === 0) continue;
    const bytes = files.reduce((sum, { stats }) => sum + stats.size, 0);
    const isSource = entry.kind === 'other' || entry.kind === 'generated';
    const isSmall = files.length <= KEPT.files && bytes <= KEPT.bytes && kept.size + paths.length <= KEPT.allFiles;
    const whole = toBytes(entry.path) + (files[0]?.path === entry.path ? '' : '/');
    if (isSource && isSmall) for (const path of paths) kept.add(path);
    else found.unsaved.push(whole);
    const isLent = lease.lent.includes(entry) && entry.kind !== 'dependency';
    if (isLent) found.inLent.push(...(files.length <= NAMED_FILES ? paths : [whole]));
  }
  const isWritten = (path: GitPath): boolean => {
    const stats = statOf(onDisk(root, path));
    return (stats?.isFile() ?? false) && Number(stats?.mtimeMs) >= since;
  };
  found.overwritten = [...included, ...lease.missing.map(toBytes)].filter(isWritten);
  if (kept.size > 0) found.generated = await recordFiles(store, place, [...kept]);
  return found;
}

/** Writes saved by-products into a fresh checkout, wherever the tree has no file. Returns what marks them as the run's. */
export async function restoreByProducts(store: Store, slot: Slot, generated: Tree): Promise<() => void> {
  await using folder = await store.temporaryFolder();
  const on = { root: slot.root, index: join(folder.path, 'index') };
  await store.git(['read-tree', generated], { on });
  const all = [...fields((await store.git(['ls-files', '-z'], { on })).stdout)];
  const taken = new Set(all.filter((path) => statOf(onDisk(slot.root, path))));
  await store.git(['checkout-index', '--all', '--quiet'], { on, exitCodes: [0, 1, 128] });
  return () => {
    const { mtime } = statSync(slot.stamp);
    const time = mtime.getTime() / 1000 + 0.002;
    for (const path of all) {
      if (!isUnder(path, taken) && statOf(onDisk(slot.root, path))) lutimesSync(onDisk(slot.root, path), time, time);
    }
  };
}
