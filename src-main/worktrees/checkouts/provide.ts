import { constants, type BigIntStats } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { codeOf } from '../../../src-shared/problem';
import { realPath } from '../../common/real-path';
import { finderIn, type Finder, type Ground } from '../overlays/layers';
import { isUnder, parentsOf, statOf, toBytes, type GitPath } from '../paths';
import type { Lease } from './checkout';
import type { Extra, Extras } from './extras';
import { linkDependencies } from './links';

/** Each mount slows the start of a shell. */
const MOST_MOUNTED = 100;
const COPIES_AT_ONCE = 16;

export interface Provision {
  /** Links the dependency folders, for a backend that mounts nothing. */
  link: boolean;
  /** Ignored paths to leave out, from the root. */
  without: readonly string[];
}

/** The user goes on working, so a file that was just listed may be gone. */
export function unlessVanished(error: unknown): void {
  if (!['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
}

/** Copies a file or folder. What is already at the target stays, because it is the tree's or the run's own. */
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
  original: string,
  ground: Ground,
  extras: Extras,
  { link, without }: Provision,
): Promise<Omit<Lease, 'id' | 'isKept' | 'restored'>> {
  const { root } = ground;
  const find = finderIn([root, ...ground.beneath]);
  const probe = (path: GitPath): BigIntStats | undefined => find(path)?.stats;
  const hasPlace = ({ path, kind, isFolder }: Extra): boolean => {
    const there = probe(toBytes(path));
    if (there) return isFolder && kind !== 'dependency' && there.isDirectory();
    return !path.includes('/') || (probe(toBytes(dirname(path)))?.isDirectory() ?? false);
  };
  const unwanted = new Set([...extras.secrets, ...without]);
  const wanted = extras.lent.filter((extra) => hasPlace(extra) && !unwanted.has(extra.path));
  const dependencies = wanted.filter(({ kind }) => kind === 'dependency');
  // A mount cannot be deleted at the first try, and a build often starts by deleting its output. So a copy is better
  // while it is cheap.
  const large = wanted.filter(({ kind, isLarge }) => isLarge && kind !== 'dependency');
  const mounted = link ? [] : large.filter(({ isFolder }) => isFolder).slice(0, MOST_MOUNTED);
  const copied = wanted.filter((extra) => !extra.isLarge || (extra.kind === 'package' && !mounted.includes(extra)));
  const withheld = new Set([...unwanted].map((path) => join(original, path)));
  const inMounted = new Set(mounted.map(({ path }) => path));
  const included = extras.included.filter(
    (path) =>
      !isUnder(path, inMounted) && parentsOf(toBytes(path)).every((parent) => probe(parent)?.isDirectory() ?? true),
  );

  const into = { root, find: finderIn(ground.beneath) };
  // An included file is often a link to a shared one, which would lead nowhere from here, or take writes.
  for (const path of included) await copy(realPath(join(original, path)), into, path, new Set());
  const copying = pLimit(COPIES_AT_ONCE);
  const copies = copied.map(({ path, isEmpty, isLarge }) =>
    copying(() => copy(join(original, path), into, path, withheld, isEmpty && !isLarge)),
  );
  // After a failure the folder is wiped, so no copy may still be under way.
  await Promise.allSettled(copies).then(() => Promise.all(copies));
  const linked = link ? dependencies.map(({ path }) => path) : [];
  for (const path of linked) await linkDependencies(original, root, path, linked).catch(unlessVanished);
  const borrowed = (link ? [] : [...dependencies, ...mounted]).map(({ path, kind }) => ({
    source: realPath(join(original, path)),
    target: join(root, path),
    withheld: [...unwanted].filter((each) => each.startsWith(`${path}/`)).map((each) => each.slice(path.length + 1)),
    isDependency: kind === 'dependency',
  }));

  const isIncluded = new Set(extras.included.flatMap((path) => [...parentsOf(path), path]));
  const given = new Set([...mounted, ...copied]);
  const leftOut = large.filter((extra) => extra.kind !== 'cache' && !given.has(extra) && !isIncluded.has(extra.path));
  return {
    provided: [...dependencies.map(({ path }) => path), ...extras.included].map(toBytes),
    lent: [...dependencies, ...mounted, ...copied].map(({ path, kind }) => ({ path, kind })),
    missing: [...extras.secrets, ...leftOut.map(({ path }) => path)],
    borrowed,
    readable: linked.map((path) => realPath(join(original, path))),
  };
}
