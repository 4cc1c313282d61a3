import { existsSync, statfsSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ProblemError } from '../../../src-shared/problem';
import { runQueued } from '../../common/abortable';
import { canClone } from '../../common/clone-folder';
import type { Platform } from '../../common/platform';
import type { Extra } from '../checkouts/extras';
import { sizeOf } from '../files';
import type { Store } from '../store/store';
import type { CheckoutOptions } from '../worktrees';
import { copyInto, type Copying, type Roots, unlessVanished } from './copy-files';
import { isToolCache, namesItsPlace } from './kinds-of-file';
import { linkDependencies } from './link-dependencies';
import { canLink } from './links';
import { type OwnCopy, Spares } from './spares';

/** Each file takes a call to clone, so build output and data with more files than this, in all, are left out. */
const MOST_FILES_CLONED = 100_000;
/** A clone shares its content, and takes about this much room for each file. */
const BYTES_OF_A_CLONE = 1024;
/** Copies stop before they fill the disk, on which the log and the user's own work need room. */
const RESERVE = { bytes: 1024 ** 3, share: 0.05 };
/** A file system's clock lags the process's by up to a tick. */
const CLOCK_LAG_MS = 20;

/** With few at a time the first runs start early, and later ones may find the spares that those have left. */
const copying = pLimit(2);
/** The checkouts of a batch share their extras, and so count each folder's files once. */
const counts = new WeakMap<Extra, Promise<number>>();

export interface Wanted {
  dependencies: readonly string[];
  /** The other folders, and files, that are too large to copy. */
  large: readonly Extra[];
  withheld: ReadonlySet<string>;
}

export interface Given {
  copies: OwnCopy[];
  linked: readonly string[];
  cloned: Extra[];
}

/** Whether files of the user's checkout can be cloned into the worktree. */
export async function clonesBetween(platform: Platform, { checkout, root }: Roots): Promise<boolean> {
  return statSync(checkout).dev === statSync(root).dev && canClone(platform, root);
}

/**
 * Gives a worktree the user's large folders where nothing can be mounted. Dependencies are cloned where the disk can,
 * and otherwise linked if nothing can write through a link, or else copied. Other folders come only as clones.
 */
export async function giveLargeFolders(
  store: Store,
  roots: Roots,
  { dependencies, large, withheld }: Wanted,
  { commands, signal, onCopy }: Pick<CheckoutOptions, 'commands' | 'signal' | 'onCopy'>,
): Promise<Given> {
  const { platform } = store.home;
  if (dependencies.length + large.length === 0) return { copies: [], linked: [], cloned: [] };
  const clones = commands !== undefined && (await clonesBetween(platform, roots));
  if (!clones && linksServe(platform, roots, dependencies, commands)) {
    for (const path of dependencies) await linkDependencies(platform, roots, path, dependencies).catch(unlessVanished);
    return { copies: [], linked: dependencies, cloned: [] };
  }
  const copyAll = async (): Promise<Given> => {
    const common = { platform, signal, clones, mayNameCheckout: namesItsPlace };
    const cloned = clones ? await fewEnough(roots, large) : [];
    for (const { path } of cloned) await copyInto(roots, path, { ...common, leavesOut: (each) => withheld.has(each) });
    const copies = [];
    for (const path of dependencies) copies.push(await copyDependencies(new Spares(store), roots, path, common));
    // From here on, whatever changes a copy leaves a later time on it.
    await delay(CLOCK_LAG_MS);
    return { copies, linked: [], cloned };
  };
  const given = runQueued(copying, copyAll, signal);
  onCopy?.(given);
  return given;
}

function linksServe(
  platform: Platform,
  { checkout }: Roots,
  dependencies: readonly string[],
  commands: CheckoutOptions['commands'],
): boolean {
  if (commands === undefined) return canLink(platform, checkout, true);
  // Next.js builds with Turbopack, which refuses a package that is linked from outside the project.
  const hasNext = dependencies.some((folder) => existsSync(join(checkout, folder, 'next', 'package.json')));
  // Only a container confines commands on Windows, and no junction leads anywhere in one.
  return commands === 'confined' && platform !== 'win32' && !hasNext;
}

/** Returns those that can be cloned in good time. Build output comes first, since it saves the most. */
async function fewEnough({ checkout }: Roots, large: readonly Extra[]): Promise<Extra[]> {
  let left = MOST_FILES_CLONED;
  const chosen = [];
  for (const extra of large.toSorted((a, b) => Number(b.kind === 'output') - Number(a.kind === 'output'))) {
    const counting =
      counts.get(extra) ??
      sizeOf(join(checkout, extra.path), ({ files }) => files > MOST_FILES_CLONED).then(({ files }) => files);
    counts.set(extra, counting);
    if ((await counting) > left) continue;
    left -= await counting;
    chosen.push(extra);
  }
  return chosen;
}

async function copyDependencies(spares: Spares, roots: Roots, path: string, common: Copying): Promise<OwnCopy> {
  const { files, bytes } = await copyInto(roots, path, {
    ...common,
    followsTop: true,
    copiedAt: spares.take(roots.root, path),
    leavesOut: (each) => posix.dirname(each) === path && isToolCache(posix.basename(each)),
    beforeWriting: () => requireRoom(roots.root, path),
  });
  return { path, at: Date.now() + 1, bytes: common.clones ? files * BYTES_OF_A_CLONE : bytes };
}

function requireRoom(root: string, path: string): void {
  const { bavail, blocks, bsize } = statfsSync(root);
  if (bavail * bsize >= Math.min(RESERVE.bytes, blocks * bsize * RESERVE.share)) return;
  throw new ProblemError(
    `The disk has too little room for this worktree's own copy of ${path}. Free some room, or let fewer subagents work at once.`,
  );
}
