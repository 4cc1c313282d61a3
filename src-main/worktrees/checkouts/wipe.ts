import { chmodSync, readdirSync, type BigIntStats } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { paced } from '../../common/pacing';
import { THIS_PLATFORM } from '../../common/platform';
import { removeAll } from '../files';
import { onDisk, parentsOf, statOf, type GitPath } from '../paths';
import type { Tracked } from '../store/store';

/** See gitformat-index(5). The store's indexes are all of version 2, with SHA-1 ids. */
const INDEX = { signature: 'DIRC\0\0\0\u0002', countAt: 8, entriesAt: 12, pathAt: 62, alignment: 8 };
/** File systems keep time coarsely, so a folder that changed this recently could change again unnoticed. */
const CLOCK_STEP_MS = 2000;

/** Holds a stamp for each folder that had nothing stray. Any later change to its entries or permissions alters that. */
export type CleanFolders = Map<GitPath, string>;

/**
 * Yields each path in an index, with the second in which its file last changed in any way. Reading the index here, and
 * skipping clean folders, saved a third of the processor time of 20 runs in a project of 10,000 files.
 */
function* indexEntries(index: Buffer): Generator<[GitPath, number]> {
  const text = index.toString('latin1');
  if (!text.startsWith(INDEX.signature)) throw new Error('The index is of another version.');
  for (let left = index.readUInt32BE(INDEX.countAt), start = INDEX.entriesAt; left > 0; left--) {
    const end = text.indexOf('\0', start + INDEX.pathAt);
    yield [text.slice(start + INDEX.pathAt, end), index.readUInt32BE(start)];
    start += Math.ceil((end + 1 - start) / INDEX.alignment) * INDEX.alignment;
  }
}

function isWritable(stats: BigIntStats | undefined): boolean {
  const needed = stats?.isDirectory() && THIS_PLATFORM !== 'win32' ? 0o700n : 0o600n;
  return stats !== undefined && (stats.mode & needed) === needed;
}

interface Expected {
  files: GitPath[];
  folders: GitPath[];
}

/** Returns what each folder should hold, by its path with a closing slash. The top is the empty path. */
async function expectedIn({ root, index }: Tracked, usedSince: Date): Promise<Map<GitPath, Expected>> {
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
  // Git for Windows indexes when a file was made, and not when it last changed.
  const since = THIS_PLATFORM === 'win32' ? 0 : usedSince.getTime() / 1000 - 1;
  folderAt('');
  for (const [path, changedAt] of indexEntries(await readFile(index))) {
    const folder = folderAt(path.slice(0, path.lastIndexOf('/') + 1));
    if (changedAt < since || isWritable(await paced(() => statOf(onDisk(root, path))))) folder.files.push(path);
  }
  return all;
}

/**
 * Deletes all that is not in a folder's index. `git clean` would pass over pipes, and a `.git` in a tracked folder.
 * Files that differ from the index are left for the next checkout to restore. That would miss one that the run made
 * read-only and git then indexed, so the files indexed since `usedSince` are looked at here. A folder whose stamp
 * matches the one in `clean` is not read, and `clean` is brought up to date.
 */
export async function wipe(on: Tracked, usedSince: Date, clean: CleanFolders): Promise<void> {
  const { root } = on;
  if (!statOf(root)?.isDirectory()) throw new Error(`${root} is no longer a folder.`);
  const expected = await expectedIn(on, usedSince);
  const toVisit = [''];
  const strays: GitPath[] = [];
  const visit = (folder: GitPath): void => {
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
    if (THIS_PLATFORM !== 'win32' && isSettled && matches === entries.length && matches === wanted.size)
      clean.set(folder, stamp);
  };
  for (const folder of toVisit) await paced(() => visit(folder));
  for (const path of strays) await removeAll(onDisk(root, path));
}
