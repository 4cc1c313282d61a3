import { execFile } from 'node:child_process';
import { lstatSync, lutimesSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { paced } from '../../common/pacing';
import { fields } from '../git/git';
import { editsOf } from '../git/trees';
import { finderIn } from '../overlays/layers';
import { onDisk, parentsOf, type GitPath } from '../paths';
import { refreshIndex } from '../snapshots/indexing';
import type { Tracked } from '../store/store';
import type { Tree } from '../worktrees';
import type { Origin } from './origin';

/** A file system's clock lags the process's by up to a tick. */
const CLOCK_LAG_MS = 20;

export interface Alignment {
  /** The checkout whose index tracks the lowest of the layers. */
  on: Tracked;
  /** The folders that together hold `tree`, topmost first. A file gets its time in the one that has it. */
  layers: readonly string[];
  tree: Tree;
  /** If false, only the files that differ are looked at, which is enough where there is no build to reuse. */
  everyFile: boolean;
}

/**
 * Build tools tell by file times what to build again. A file that is the same as the user's gets their time, so that
 * their build output serves. Any other is made newer than all of that output, so that none of it is taken for current.
 */
export async function alignTimes(origin: Origin, { on, layers, tree, everyFile }: Alignment): Promise<void> {
  const { store, layout } = origin;
  const latest = await origin.latest();
  const edits = await editsOf(store, { base: latest.tree, result: tree });
  const differing = new Set(edits.flatMap(({ path }) => [...parentsOf(path), path]));
  const all = everyFile ? (await store.git(['ls-tree', '-r', '-t', '-z', '--name-only', tree])).stdout : '';
  const find = finderIn(layers);
  const now = Date.now();
  let isIndexStale = false;
  const align = (path: GitPath): void => {
    const own = find(path);
    if (!own) return;
    const theirs = statAt(layout.root, path);
    const isSame = theirs && !differing.has(path) && theirs.ctimeMs < latest.at - CLOCK_LAG_MS;
    // Python keeps whole seconds, and would take another file of the same second and size for the user's.
    const time = isSame ? theirs.mtimeMs : Math.max(now, Math.min(nextSecond(theirs?.mtimeMs ?? 0), now + 1000));
    if (Math.abs(Number(own.stats.mtimeNs) / 1e6 - time) < 1) return;
    lutimesSync(onDisk(own.layer, path), Number(own.stats.atimeNs) / 1e9, time / 1000);
    isIndexStale ||= own.layer === on.root && !own.stats.isDirectory();
  };
  for (const path of new Set([...differing, ...fields(all)])) await paced(() => align(path));
  // Git would otherwise read each of these files again at every capture, and write it again at the next checkout.
  if (everyFile && isIndexStale) await refreshIndex(store, on);
}

function nextSecond(milliseconds: number): number {
  return Math.floor(milliseconds / 1000) * 1000 + 1001;
}

function statAt(root: string, path: GitPath): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch {
    // A file stands where the path has a folder, or the user cannot read the folder.
    return undefined;
  }
}

/**
 * Whether anything in a mounted folder of the user's is newer than the file `stamp`. Only Linux mounts folders, and its
 * `find` is many times quicker than a walk from here. Looking at folders alone finds all but files rewritten in place.
 */
export async function changedSince(folder: string, stamp: string, { foldersOnly = false } = {}): Promise<boolean> {
  const args = [folder, ...(foldersOnly ? ['-type', 'd'] : []), '-newer', stamp, '-print', '-quit'];
  // A file that vanishes under `find` fails it, and is a change too.
  return promisify(execFile)('find', args).then(
    ({ stdout }) => stdout !== '',
    () => true,
  );
}
