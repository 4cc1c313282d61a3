import { chmodSync, readdirSync, type BigIntStats } from 'node:fs';
import { paced } from '../../common/pacing';
import { removeAll } from '../files';
import { indexEntries } from '../git/index-entries';
import { onDisk, parentsOf, statOf, type GitPath } from '../paths';
import type { Store, Tracked } from '../store/store';

function isWritable(stats: BigIntStats | undefined): boolean {
  const needed = stats?.isDirectory() && process.platform !== 'win32' ? 0o700n : 0o600n;
  return stats !== undefined && (stats.mode & needed) === needed;
}

/**
 * Deletes all that is not in a folder's index. `git clean` would pass over pipes, and a `.git` in a tracked folder.
 * Files that differ from the index are left for the next checkout to restore. That would miss one that the run made
 * read-only and git then indexed, so the files indexed since `usedSince` are looked at here.
 */
export async function wipe(store: Store, { root, index }: Tracked, usedSince: Date): Promise<void> {
  if (!statOf(root)?.isDirectory()) throw new Error(`${root} is no longer a folder.`);
  const files = await indexEntries(store, index);
  const folders = new Set(files.keys().flatMap(parentsOf));
  const since = usedSince.getTime() - 1000;
  const isKept = (path: GitPath): boolean => {
    const entry = files.get(path);
    return entry !== undefined && (entry.changedAt < since || isWritable(statOf(onDisk(root, path))));
  };
  const toVisit = [''];
  const strays: GitPath[] = [];
  const visit = (folder: GitPath): void => {
    const dir = onDisk(root, folder);
    if (!isWritable(statOf(dir))) chmodSync(dir, 0o755);
    for (const entry of readdirSync(dir, { encoding: 'latin1', withFileTypes: true })) {
      const path = folder + entry.name;
      if (entry.isDirectory() && folders.has(path)) toVisit.push(`${path}/`);
      else if (!(entry.isFile() || entry.isSymbolicLink()) || !isKept(path)) strays.push(path);
    }
  };
  for (const folder of toVisit) await paced(() => visit(folder));
  for (const path of strays) await removeAll(onDisk(root, path));
}
