import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { defaultUserHome } from '../common/product-folders';

/**
 * The project, then each parent up to the root of its repository. Outside a repository, only the project.
 * A home folder that is a repository of dotfiles is not the root of the projects in it.
 */
export function foldersUpToRoot(project: string, userDir = defaultUserHome()): string[] {
  const folders: string[] = [];
  for (let folder = resolve(project); ; folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, '.git'))) {
      const home = realPath(userDir);
      return folders.some((each) => realPath(each) === home) ? folders.slice(0, 1) : folders;
    }
    if (dirname(folder) === folder) return folders.slice(0, 1);
  }
}

/** A path that does not exist stays as it is. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
