import { chmodSync, readdirSync, type BigIntStats } from 'node:fs';
import { paced } from '../../common/pacing';
import { removeAll } from '../files';
import { indexEntries } from '../git/index-entries';
import { forEachPaced } from '../pacing';
import { onDisk, parentsOf, statOf, type GitPath } from '../paths';
import { type Store, type Tracked } from '../store/store';

/** File systems keep time coarsely, so a folder that changed this recently could change again unnoticed. */
const CLOCK_STEP_MS = 2000;

/** For each folder that held nothing stray, a stamp that any later change to its entries or permissions alters. */
export type CleanFolders = Map<GitPath, string>;

function isWritable(stats: BigIntStats | undefined): boolean {
  const needed = stats?.isDirectory() && process.platform !== 'win32' ? 0o700n : 0o600n;
  return stats !== undefined && (stats.mode & needed) === needed;
}

interface Expected {
  files: GitPath[];
  folders: GitPath[];
}

/** What each folder should hold, by its path with a closing slash. The top is the empty path. */
async function expectedIn(store: Store, { root, index }: Tracked, usedSince: Date): Promise<Map<GitPath, Expected>> {
  const all = new Map<GitPath, Expected>();
  const folderAt = (path: GitPath): Expected => {
    const known = all.get(path);
    if (known) return known;
    const made = { files: [], folders: [] };
    all.set(path, made);
    const parent = parentsOf(path).at(-2);
    if (path) folderAt(parent ? `${parent}/` : '').folders.push(path);
    return made;
  };
  const since = usedSince.getTime() - 1000;
  folderAt('');
  for (const [path, { changedAt }] of await indexEntries(store, index)) {
    const folder = folderAt(path.slice(0, path.lastIndexOf('/') + 1));
    if (changedAt < since || isWritable(await paced(() => statOf(onDisk(root, path))))) folder.files.push(path);
  }
  return all;
}

/**
 * Deletes all that is not in a folder's index. `git clean` would pass over pipes, and a `.git` in a tracked folder.
 * Files that differ from the index are left for the next checkout to restore. That would miss one that the run made
 * read-only and git then indexed, so the files indexed since `usedSince` are looked at here. Folders that `clean`
 * vouches for are not read again, and it is brought up to date.
 */
export async function wipe(store: Store, on: Tracked, usedSince: Date, clean: CleanFolders): Promise<void> {
  const { root } = on;
  if (!statOf(root)?.isDirectory()) throw new Error(`${root} is no longer a folder.`);
  const expected = await expectedIn(store, on, usedSince);
  const toVisit = [''];
  const strays: GitPath[] = [];
  await forEachPaced(toVisit, (folder) => {
    const { files = [], folders = [] } = expected.get(folder) ?? {};
    const dir = onDisk(root, folder);
    const stats = statOf(dir);
    const stamp = `${stats?.ino} ${stats?.ctimeNs} ${files.length} ${folders.length}`;
    if (clean.get(folder) === stamp) {
      for (const child of folders) toVisit.push(child);
      return;
    }
    if (!isWritable(stats)) chmodSync(dir, 0o755);
    const wanted = new Set([...files, ...folders]);
    let matches = 0;
    const entries = readdirSync(dir, { encoding: 'latin1', withFileTypes: true });
    for (const entry of entries) {
      const path = folder + entry.name;
      const isFolder = entry.isDirectory() && wanted.has(`${path}/`);
      if (isFolder) toVisit.push(`${path}/`);
      if (isFolder || (wanted.has(path) && (entry.isFile() || entry.isSymbolicLink()))) matches++;
      else strays.push(path);
    }
    const isSettled = Date.now() - Number(stats?.ctimeMs) > CLOCK_STEP_MS;
    if (process.platform !== 'win32' && isSettled && matches === entries.length && matches === wanted.size)
      clean.set(folder, stamp);
  });
  for (const path of strays) await removeAll(onDisk(root, path));
}
