import { readdirSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../../src-shared/problem';

/**
 * Lists the paths beneath a folder that the app may be changing. A recursive `readdirSync` would follow links out of the
 * folder, and would fail on a folder that is removed during the walk.
 */
export function listLiveFolder(root: string): string[] {
  const walk = (folder: string, entries: Dirent[]): string[] =>
    entries.flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? [path, ...walk(path, entriesLeftIn(join(root, path)))] : [path];
    });
  return walk('', readdirSync(root, { withFileTypes: true }));
}

function entriesLeftIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    // The kernel makes an overlay's work folder with no permissions, and it holds none of the app's files.
    if (['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}
