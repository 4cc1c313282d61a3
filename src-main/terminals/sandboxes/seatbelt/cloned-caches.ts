import { existsSync, lstatSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cloneFolder } from '../../../common/clone-folder';
import { logSwallowed } from '../../../common/diagnostics';
import { renamePathSync } from '../../../common/held-files';
import type { ShellContext } from '../../launcher';
import { existingPaths, isFolder, isWithin } from '../../paths';
import { removeFolder } from '../../private-folders';
import { shortPath } from '../hidden-paths';
import { cachesUsedBy, placesOf, type ToolchainCache } from './toolchains';

/** A cache that takes longer than this to clone is given up, since a project's first command waits for it. */
export const CLONING = { deadlineMs: 60_000 };

interface Cloning {
  /** Resolves with the user's caches that the project has to do without. */
  done: Promise<string[]>;
  stop: AbortController;
  waiting: number;
}

/** The runs of a project share its cache, and so wait for one cloning. The key is the cache's path. */
const underWay = new Map<string, Cloning>();

/**
 * Fills a project's cache with clones of the user's, for each tool that the project uses and that has no folder there
 * yet. Returns the user's caches that could not be cloned. An abort returns at once, and ends the cloning if no other
 * run waits for it.
 */
export async function cloneCaches(cache: string, context: ShellContext, signal?: AbortSignal): Promise<string[]> {
  if (signal?.aborted) return [];
  const cloning = underWay.get(cache) ?? start(cache, context);
  const aborted = Promise.withResolvers<string[]>();
  const leave = (): void => aborted.resolve([]);
  signal?.addEventListener('abort', leave);
  cloning.waiting++;
  try {
    return await Promise.race([cloning.done, aborted.promise]);
  } finally {
    signal?.removeEventListener('abort', leave);
    if (--cloning.waiting === 0) {
      underWay.delete(cache);
      cloning.stop.abort();
    }
  }
}

function start(cache: string, context: ShellContext): Cloning {
  const stop = new AbortController();
  const lacking = cachesUsedBy(context.spec.original ?? context.spec.root).filter(
    ({ name }) => !lstatSync(join(cache, name), { throwIfNoEntry: false }),
  );
  const clones = lacking.map((tool) => cloneCache(tool, join(cache, tool.name), context, stop.signal));
  const cloning = { done: Promise.all(clones).then((failed) => failed.flat()), stop, waiting: 0 };
  underWay.set(cache, cloning);
  return cloning;
}

/** Shells may have put links anywhere in the cache, so the clone is made out of their reach, and moved in whole. */
async function cloneCache(
  tool: ToolchainCache,
  target: string,
  { platform, folder, environment }: ShellContext,
  stopped: AbortSignal,
): Promise<string[]> {
  const source = existingPaths(placesOf(tool, environment)).find(isFolder);
  // A variable that names a folder as wide as the user's home does not name a cache.
  if (!source || isWithin(source, target)) return [];
  const signal = AbortSignal.any([stopped, AbortSignal.timeout(CLONING.deadlineMs)]);
  const staging = mkdtempSync(join(folder.owner, 'clone-'));
  const cloneParts = async (copy: string): Promise<boolean> => {
    for (const part of tool.parts ?? ['']) {
      const [from] = existingPaths([join(source, part)]);
      if (!from) continue;
      mkdirSync(dirname(join(copy, part)), { recursive: true });
      if (!(await cloneFolder(platform, from, join(copy, part), signal))) return false;
    }
    return true;
  };
  try {
    const isWhole = await cloneParts(join(staging, 'clone')).catch(() => false);
    if (stopped.aborted) return [];
    // Tools trust half a package, so a failed clone gives way to an empty folder, which also saves a second try.
    const made = join(staging, isWhole ? 'clone' : 'empty');
    mkdirSync(made, { recursive: true });
    for (const name of tool.links ?? [])
      if (existsSync(join(source, name))) symlinkSync(join(source, name), join(made, name));
    renamePathSync(made, target);
    return isWhole ? [] : [shortPath(source)];
  } catch (error) {
    // Another Muster, or a command, has made the folder meanwhile.
    logSwallowed("moving a clone into a project's cache", error);
    return [];
  } finally {
    void removeFolder(staging);
  }
}
