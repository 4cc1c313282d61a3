import { constants, type BigIntStats } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { realPath } from '../../common/real-path';
import { copyInto, unlessVanished } from '../copies/copy-files';
import { namesItsPlace } from '../copies/kinds-of-file';
import { giveLargeFolders } from '../copies/large-folders';
import { finderIn, type Finder, type Ground } from '../overlays/layers';
import { isUnder, parentsOf, statOf, toBytes, type GitPath } from '../paths';
import type { CheckoutOptions } from '../worktrees';
import type { Lease } from './checkout';
import type { Extra, Extras } from './extras';
import type { Origin } from './origin';

/** Each mount slows the start of a shell. */
const MOST_MOUNTED = 100;
const COPIES_AT_ONCE = 16;

/** Copies a file or folder as it is, for a worktree that shows at the user's path. What is already at the target stays, because it is the tree's or the run's own. */
async function copy(
  source: string,
  { root, find }: { root: string; find: Finder },
  path: string,
  withheld: ReadonlySet<string>,
  foldersOnly = false,
): Promise<void> {
  const target = join(root, path);
  await mkdir(dirname(target), { recursive: true });
  const filter = (from: string, to: string): boolean => {
    const [stats, there] = [statOf(from), statOf(to) ?? find(toBytes(relative(root, to)))?.stats];
    if (!stats || withheld.has(from)) return false;
    if (stats.isDirectory()) return there?.isDirectory() ?? true;
    // A `.git` file would lead git from the copy to the user's own repository.
    return !there && !foldersOnly && basename(from) !== '.git' && (stats.isFile() || stats.isSymbolicLink());
  };
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter };
  await cp(source, target, { ...options, mode: constants.COPYFILE_FICLONE }).catch(unlessVanished);
}

/** Gives a fresh checkout the user's ignored files. It never replaces a file of the tree, nor follows its links. */
export async function provide(
  { store, layout }: Origin,
  ground: Ground,
  extras: Extras,
  options: CheckoutOptions,
): Promise<Omit<Lease, 'id' | 'isKept' | 'restored'>> {
  const { root } = ground;
  const { link, signal, judging } = options;
  const original = layout.root;
  const find = finderIn([root, ...ground.beneath]);
  const probe = (path: GitPath): BigIntStats | undefined => find(path)?.stats;
  const hasPlace = ({ path, kind, isFolder }: Extra): boolean => {
    const there = probe(toBytes(path));
    if (there) return isFolder && kind !== 'dependency' && there.isDirectory();
    return !path.includes('/') || (probe(toBytes(dirname(path)))?.isDirectory() ?? false);
  };
  const unwanted = new Set([...extras.secrets, ...(judging?.without ?? [])]);
  const wanted = extras.lent.filter((extra) => hasPlace(extra) && !unwanted.has(extra.path));
  const dependencies = wanted.filter(({ kind }) => kind === 'dependency');
  // A mount cannot be deleted at the first try, and a build often starts by deleting its output. So a copy is better
  // while it is cheap.
  const large = wanted.filter(({ kind, isLarge }) => isLarge && kind !== 'dependency');
  const mounted = link ? [] : large.filter(({ isFolder }) => isFolder).slice(0, MOST_MOUNTED);
  const withheld = new Set([...unwanted].map((path) => join(original, path)));
  const inMounted = new Set(mounted.map(({ path }) => path));
  const included = extras.included.filter(
    (path) =>
      !isUnder(path, inMounted) && parentsOf(toBytes(path)).every((parent) => probe(parent)?.isDirectory() ?? true),
  );

  const into = { root, find: finderIn(ground.beneath) };
  const roots = { checkout: original, root };
  const atOwnPath = { platform: store.home.platform, signal, mayNameCheckout: namesItsPlace };
  const copyExtra = ({ path, isEmpty, isLarge }: Extra): Promise<unknown> => {
    const foldersOnly = isEmpty && !isLarge;
    if (!link) return copy(join(original, path), into, path, withheld, foldersOnly);
    const leavesOut = (each: string, isFolder: boolean): boolean => unwanted.has(each) || (!!foldersOnly && !isFolder);
    return copyInto(roots, path, { ...atOwnPath, leavesOut });
  };
  // An included file is often a link to a shared one, which would lead nowhere from here, or take writes.
  for (const path of included) {
    if (link) await copyInto(roots, path, { ...atOwnPath, followsTop: true });
    else await copy(realPath(join(original, path)), into, path, new Set());
  }
  const copyAll = async (chosen: readonly Extra[]): Promise<void> => {
    const copying = pLimit(COPIES_AT_ONCE);
    const copies = chosen.map((extra) => copying(() => copyExtra(extra)));
    // After a failure the folder is wiped, so no copy may still be under way.
    await Promise.allSettled(copies).then(() => Promise.all(copies));
  };
  const small = wanted.filter(({ isLarge }) => !isLarge);
  await copyAll(small);
  const unmounted = { dependencies: dependencies.map(({ path }) => path), large, withheld: unwanted };
  const { copies, linked, cloned } = link
    ? await giveLargeFolders(store, roots, unmounted, options)
    : { copies: [], linked: [], cloned: [] };
  // Other packages cannot do without this output, so it is copied whatever its size.
  const arrived = new Set([...mounted, ...cloned]);
  const imported = large.filter((extra) => extra.kind === 'package' && !arrived.has(extra));
  await copyAll(imported);
  const copied = [...small, ...cloned, ...imported];
  const borrowed = (link ? [] : [...dependencies, ...mounted]).map(({ path, kind }) => ({
    source: realPath(join(original, path)),
    target: join(root, path),
    withheld: [...unwanted].filter((each) => each.startsWith(`${path}/`)).map((each) => each.slice(path.length + 1)),
    isDependency: kind === 'dependency',
  }));

  const sources = linked.map((path) => realPath(join(original, path)));
  const isIncluded = new Set(extras.included.flatMap((path) => [...parentsOf(path), path]));
  const given = new Set([...mounted, ...copied]);
  const leftOut = large.filter((extra) => extra.kind !== 'cache' && !given.has(extra) && !isIncluded.has(extra.path));
  return {
    provided: [...dependencies.map(({ path }) => path), ...extras.included].map(toBytes),
    lent: [...dependencies, ...mounted, ...copied].map(({ path, kind }) => ({ path, kind })),
    missing: [...extras.secrets, ...leftOut.map(({ path }) => path)],
    borrowed,
    copies,
    linked: sources,
    readable: sources,
  };
}
