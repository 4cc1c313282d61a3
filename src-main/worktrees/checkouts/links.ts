import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, readlink, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { within } from '../../common/within';
import { toBytes } from '../paths';

/** The folders that hold packages or their launchers. They are made anew, and what is in them is linked. */
const NODE_CONTAINER = /^(@.+|\.bin)$/;
const PYTHON_CONTAINER = /^(bin|Scripts|lib|lib64|Lib|python[\d.]+t?|site-packages)$/;
/** Tools write to these folders as they run, so each worktree starts without them. */
const CACHE = /^(\.cache|\.vite|\.vite-temp|\.vitest|\.tmp|__pycache__)$/;
const MAX_COPIED_BYTES = 1024 ** 2;

async function link(target: string, path: string, isFolder: boolean): Promise<void> {
  // Windows lets anyone make a junction, and elsewhere the type is ignored.
  await symlink(target, path, isFolder ? 'junction' : 'file');
}

/** Returns a text file's content with each path into `original` leading into `root` instead. */
export function withOwnPaths(content: Buffer, original: string, root: string): Buffer {
  if (content.includes(0) || !content.includes(original)) return content;
  const ownPath = new RegExp(`${RegExp.escape(toBytes(original))}(?=[\\\\/'"\\s]|$)`, 'g');
  return Buffer.from(
    content.toString('latin1').replaceAll(ownPath, () => toBytes(root)),
    'latin1',
  );
}

/**
 * Mirrors a dependency folder of `original` in `root`. Whatever in it leads back into the project, as a workspace link,
 * a launcher or an editable install does, leads into the worktree instead.
 */
export async function linkDependencies(
  original: string,
  root: string,
  folder: string,
  lent: readonly string[],
): Promise<void> {
  const container = basename(folder) === 'node_modules' ? NODE_CONTAINER : PYTHON_CONTAINER;

  const relink = async (source: string, target: string): Promise<void> => {
    const destination = resolve(dirname(source), await readlink(source));
    const way = within(original, destination);
    const isHere = way !== null && (existsSync(join(root, way)) || lent.some((top) => way.startsWith(`${top}/`)));
    await link(isHere ? join(root, way) : destination, target, existsSync(destination + sep));
  };
  const copy = async (source: string, target: string): Promise<void> => {
    const { size, mode, atime, mtime } = await stat(source);
    if (size > MAX_COPIED_BYTES) return link(source, target, false);
    await writeFile(target, withOwnPaths(await readFile(source), original, root), { mode });
    await utimes(target, atime, mtime);
  };
  const mirror = async (from: string, to: string): Promise<void> => {
    await mkdir(to);
    for (const name of await readdir(from)) {
      if (CACHE.test(name)) continue;
      const [source, target] = [join(from, name), join(to, name)];
      const stats = await lstat(source);
      if (stats.isSymbolicLink()) await relink(source, target);
      else if (stats.isFile()) await copy(source, target);
      else if (container.test(name) && basename(from) !== 'site-packages' && !basename(from).startsWith('@'))
        await mirror(source, target);
      else await link(source, target, true);
    }
  };
  await mirror(join(original, folder), join(root, folder));
}
