import { type BigIntStats, constants, existsSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readFile, readlink, symlink, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { realPath } from '../../common/real-path';
import { contains, within } from '../../common/within';
import { withOwnPaths } from '../checkouts/links';
import { unlessVanished } from '../checkouts/provide';
import { parentsOf, statOf } from '../paths';
import { type Found, walk } from '../walk';

const AT_ONCE = 64;
const MOST_BYTES_REWRITTEN = 1024 ** 2;

/** The top of the user's checkout, and that of the branch's worktree. */
export interface Roots {
  checkout: string;
  root: string;
}

export interface Copying {
  signal: AbortSignal;
  /** The paths to leave out. */
  withheld?: ReadonlySet<string>;
  /** With this, a top that is a link is copied as what it leads to, so that the branch never writes through it. */
  followsTop?: boolean;
  /** Whether a file may name the user's checkout, and must name the worktree instead. Links then do so too. */
  mayNameCheckout?: (path: string) => boolean;
}

/** A link that leads into the user's checkout would let an install or a build on the branch write there. */
async function redirected({ checkout, root }: Roots, link: string, copied: string): Promise<string> {
  const written = await readlink(link);
  const destination = resolve(dirname(link), written);
  if (!isAbsolute(written) && contains(copied, destination)) return written;
  const way = within(checkout, destination);
  return way === null ? destination : isAbsolute(written) || !contains(checkout, link) ? join(root, way) : written;
}

async function copyPlain(source: string, target: string, stats: Stats, roots: Roots | null): Promise<void> {
  const content = roots && stats.size <= MOST_BYTES_REWRITTEN ? await readFile(source) : null;
  if (roots && content?.includes(roots.checkout))
    await writeFile(target, withOwnPaths(content, roots.checkout, roots.root), { mode: stats.mode });
  else await copyFile(source, target, constants.COPYFILE_FICLONE);
  await utimes(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/**
 * Copies a file or folder of the user's to the worktree, with its times. What the worktree already has stays, and no
 * link of the worktree's is followed.
 */
export async function copyInto(roots: Roots, top: string, copying: Copying): Promise<void> {
  const { signal, withheld, followsTop, mayNameCheckout } = copying;
  const present = (path: string): BigIntStats | undefined => statOf(join(roots.root, path));
  const isFolderOrFree = (path: string): boolean => present(path)?.isDirectory() ?? true;
  const source = followsTop ? realPath(join(roots.checkout, top)) : join(roots.checkout, top);
  if (!parentsOf(top).every(isFolderOrFree) || !statOf(source)) return;
  await mkdir(dirname(join(roots.root, top)), { recursive: true });
  const [parent, topName] = [dirname(source), basename(source)];
  const placeOf = (found: Found): string => top + found.path.slice(topName.length);
  const isFresh = !present(top);
  const isWanted = (found: Found): boolean => {
    const path = placeOf(found);
    // A `.git` file would lead git from the copy to the user's own repository.
    if (withheld?.has(path) || (found.name === '.git' && !found.stats.isDirectory())) return false;
    return isFresh || (found.stats.isDirectory() ? isFolderOrFree(path) : !present(path));
  };
  const copyOne = async (found: Found): Promise<void> => {
    const [from, to] = [join(parent, found.path), join(roots.root, placeOf(found))];
    if (found.stats.isFile()) await copyPlain(from, to, found.stats, mayNameCheckout?.(placeOf(found)) ? roots : null);
    if (!found.stats.isSymbolicLink()) return;
    const leadsTo = await (mayNameCheckout ? redirected(roots, from, source) : readlink(from));
    // Windows lets anyone make a junction, and elsewhere the type is ignored.
    await symlink(leadsTo, to, existsSync(from + sep) ? 'junction' : 'file');
  };
  const waiting: Found[] = [];
  const flush = async (): Promise<void> => {
    const copies = waiting.splice(0).map((found) => copyOne(found).catch(unlessVanished));
    // After a failure the worktree is removed, so no copy may still be under way.
    await Promise.allSettled(copies).then(() => Promise.all(copies));
  };
  for await (const found of walk(parent, topName, isWanted)) {
    signal.throwIfAborted();
    if (!isWanted(found)) continue;
    if (found.stats.isDirectory()) await mkdir(join(roots.root, placeOf(found)), { recursive: true });
    else if (waiting.push(found) === AT_ONCE) await flush();
  }
  await flush();
}
