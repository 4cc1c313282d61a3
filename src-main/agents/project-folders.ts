import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** The project, then each parent up to the root of its repository. Outside a repository, only the project. */
export function foldersUpToRoot(project: string): string[] {
  const folders: string[] = [];
  for (let folder = resolve(project); ; folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, '.git'))) return folders;
    if (dirname(folder) === folder) return folders.slice(0, 1);
  }
}
