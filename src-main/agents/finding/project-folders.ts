import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { defaultUserHome } from '../../common/product-folders';
import { realPath } from '../../common/real-path';
import { contains } from '../../common/within';

/**
 * Returns the project's folder, then each parent up to the root of its repository, if it is in one. A repository that
 * holds the home folder, as one of dotfiles does, does not count as the root of the projects in it.
 */
export function foldersUpToRoot(project: string, userDir = defaultUserHome()): string[] {
  const folders: string[] = [];
  for (let folder = resolve(project); ; folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, '.git'))) return holdsHome(folder, userDir) ? folders.slice(0, 1) : folders;
    if (dirname(folder) === folder) return folders.slice(0, 1);
  }
}

export function holdsHome(folder: string, userDir = defaultUserHome()): boolean {
  const real = realPath(folder);
  return dirname(real) === real || contains(real, realPath(userDir));
}

/** Whether this is the user's home. Other products' folders there stay the user's, even when it is the project. */
export function isHome(folder: string, userDir = defaultUserHome()): boolean {
  return realPath(folder) === realPath(userDir);
}
