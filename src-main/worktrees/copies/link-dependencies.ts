import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, readlink, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Platform } from '../../common/platform';
import { within } from '../../common/within';
import { MOST_BYTES_REWRITTEN, type Roots, unlessVanished } from './copy-files';
import { holdsPackages, isToolCache } from './kinds-of-file';
import { makeLink } from './links';
import { pathRewriter } from './own-paths';

/**
 * Mirrors a dependency folder of the user's with links, through which a write would reach their files. Whatever in it
 * leads back into the project, as a workspace link, a launcher or an editable install does, leads into the worktree.
 */
export async function linkDependencies(
  platform: Platform,
  { checkout, root }: Roots,
  folder: string,
  lent: readonly string[],
): Promise<void> {
  const rewrite = pathRewriter(platform, [{ from: checkout, to: root }]);
  const link = (like: string, path: string, leadsTo = like): Promise<void> =>
    makeLink(platform, { path, leadsTo, like }).catch(unlessVanished);

  const relink = async (source: string, target: string): Promise<void> => {
    const destination = resolve(dirname(source), await readlink(source));
    const way = within(checkout, destination);
    const isHere = way !== null && (existsSync(join(root, way)) || lent.some((top) => way.startsWith(`${top}/`)));
    await link(source, target, isHere ? join(root, way) : destination);
  };
  const copy = async (source: string, target: string): Promise<void> => {
    const { size, mode, atime, mtime } = await stat(source);
    if (size > MOST_BYTES_REWRITTEN) await link(source, target);
    else await writeFile(target, rewrite(await readFile(source)), { mode });
    // Where Windows has copied a large file, an old time keeps it from passing for the run's work.
    if ((await lstat(target)).isFile()) await utimes(target, atime, mtime);
  };
  const mirror = async (from: string, to: string): Promise<void> => {
    await mkdir(to);
    for (const name of await readdir(from)) {
      if (isToolCache(name)) continue;
      const [source, target] = [join(from, name), join(to, name)];
      const stats = await lstat(source);
      if (stats.isSymbolicLink()) await relink(source, target);
      else if (stats.isFile()) await copy(source, target);
      else if (holdsPackages(folder, name) && basename(from) !== 'site-packages' && !basename(from).startsWith('@'))
        await mirror(source, target);
      else await link(source, target);
    }
  };
  await mirror(join(checkout, folder), join(root, folder));
}
