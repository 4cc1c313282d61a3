import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { open, symlink, unlink, type FileHandle } from 'node:fs/promises';
import { join, posix } from 'node:path';
import pLimit from 'p-limit';
import { codeOf } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { whenReleased } from '../../common/held-files';
import { paced } from '../../common/pacing';
import type { Platform } from '../../common/platform';
import { namesIn, removeAll, syncToDisk } from '../files';
import { streamBlobs, type Parts } from '../git/blobs';
import type { Edit } from '../git/differences';
import { EXECUTABLE, LINK } from '../git/trees';
import { speller } from '../letter-case';
import { MARKER, SET_ASIDE } from '../merging/conflicts';
import { onDisk, parentsOf, prober, stampOf, statOf, toText, type GitPath, type Layout } from '../paths';
import { notesOf } from '../snapshots/notes';
import type { Store } from '../store/store';
import { clearIfOnlyFinders, makeFolder } from './folders';
import { unlessUnsupported } from './permissions';
import { linkRefusal, refusalOf } from './refusals';
import type { Target } from './targets';

/** A landing's new files wait in a folder of this prefix in the project, since a rename cannot cross file systems. */
export const STAGING_PREFIX = '.muster-landing-';
const SPENT = 'spent';
/** Several files are synced at once, so that they share one wait for the disk. */
const SYNCS_AT_ONCE = 32;

/** Thrown when a file changed between its check and its replacement. */
export class ChangedMeanwhile extends Error {
  readonly path: GitPath;

  constructor(path: GitPath) {
    super(`${toText(path)} changed while it was being replaced.`);
    this.path = path;
  }
}

/** Returns the path at which an edit's new file waits, or to which a file that the edit deletes is moved. */
function stagedPath(stagingDir: string, { path }: Edit): string {
  return join(stagingDir, hash('sha1', path));
}

/** Each edit is one rename out of the staging folder or into it, so that folder records how far a landing got. */
export function wasSwapped(stagingDir: string, edit: Edit): boolean {
  return (statOf(stagedPath(stagingDir, edit)) === undefined) === (edit.to !== null);
}

/** Returns the path of the staging folder's copy of the pending landing. It is empty until files may be swapped. */
export function pendingCopyIn(stagingDir: string): string {
  return join(stagingDir, 'entry');
}

/** Whether a staging folder is only left over from a landing that has ended. */
export function isSpent(stagingDir: string): boolean {
  return statOf(join(stagingDir, SPENT)) !== undefined;
}

/**
 * Removes a staging folder, and says whether it could. Windows lets a running program be moved there, but not deleted,
 * which must not hold up the project. Such a folder is marked, for a later landing to remove.
 */
export async function discardStaging(stagingDir: string): Promise<boolean> {
  try {
    await removeAll(stagingDir);
    return true;
  } catch (error) {
    logSwallowed('removing a staging folder', error);
    writeFileSync(join(stagingDir, SPENT), '');
    writeFileSync(join(stagingDir, '.gitignore'), '*\n');
    return false;
  }
}

/** Removes the staging folders that earlier landings had to leave. It tries only once, so that no landing waits for it. */
export async function sweepStaging(dir: string): Promise<void> {
  const all = namesIn(dir).flatMap((name) => (name.startsWith(STAGING_PREFIX) ? join(dir, name) : []));
  for (const stagingDir of all.filter(isSpent)) {
    const files = namesIn(stagingDir).filter((name) => name !== SPENT && name !== '.gitignore');
    const tries = await Promise.allSettled(files.map((name) => unlink(join(stagingDir, name))));
    if (tries.every(({ status }) => status === 'fulfilled')) await discardStaging(stagingDir);
  }
}

/** Waits until these folders' lists of names are on the disk. */
export async function syncFolders(folders: readonly (string | Buffer)[]): Promise<void> {
  const sync = (folder: string | Buffer): Promise<void> =>
    syncToDisk(folder, 'folder').catch((error: unknown) => {
      // A folder may have gone, or be closed to reading, and some drives cannot sync one at all.
      if (!['ENOENT', 'ENOTDIR', 'EACCES'].includes(codeOf(error) ?? '')) unlessUnsupported(error);
    });
  await pLimit(SYNCS_AT_ONCE).map(folders, sync);
}

/** Writes one new file, and returns whether it holds one of Muster's conflict markers. */
async function fillFile(file: FileHandle, { stats }: Target, bits: number | undefined, parts: Parts): Promise<boolean> {
  if (bits !== undefined) await file.chmod(bits).catch(unlessUnsupported);
  // Only root may change a file's owner, and anyone else owns the file already, so every failure is ignored.
  if (stats?.isFile()) await file.chown(Number(stats.uid), Number(stats.gid)).catch(() => {});
  let tail = '';
  let isMarked = false;
  for await (const part of parts) {
    await file.writeFile(part);
    const text = tail + part.toString('latin1');
    isMarked ||= MARKER.test(text);
    tail = text.slice(-64);
  }
  return isMarked;
}

/** Windows has one kind of link for files and one for folders. Node would guess from the staging folder, and be wrong. */
function kindOfLink(root: string, link: GitPath, leadsTo: Buffer, targets: readonly Target[]): 'dir' | 'file' {
  const end = posix.join(posix.dirname(link), leadsTo.toString('latin1')).replace(/\/$/, '');
  const isFolder =
    statOf(onDisk(root, end))?.isDirectory() ?? targets.some(({ path, to }) => to && path.startsWith(`${end}/`));
  return isFolder ? 'dir' : 'file';
}

/** Writes and syncs every new file in the staging folder. Returns the files that hold an unresolved conflict. */
export async function stageFiles(
  store: Store,
  root: string,
  stagingDir: string,
  targets: readonly Target[],
  permissions: ReadonlyMap<GitPath, number>,
): Promise<GitPath[]> {
  // The staging folder is private, because a file may be protected only by the folder that it is going to.
  mkdirSync(stagingDir, 0o700);
  writeFileSync(join(stagingDir, '.gitignore'), '*\n');
  writeFileSync(pendingCopyIn(stagingDir), '');
  const marked: GitPath[] = [];
  const unsynced: FileHandle[] = [];
  const syncFiles = (): Promise<unknown> =>
    Promise.all(unsynced.splice(0).map((file) => file.sync().finally(() => file.close())));
  const wanted = targets.flatMap((target) => (target.to ? [{ ...target.to, target }] : []));
  try {
    await streamBlobs(store, wanted, async ({ target, mode }, parts) => {
      const path = stagedPath(stagingDir, target);
      if (SET_ASIDE.test(target.path)) marked.push(target.path);
      if (mode === LINK) {
        const leadsTo = Buffer.concat(await Array.fromAsync(parts));
        return symlink(leadsTo, path, kindOfLink(root, target.path, leadsTo, targets)).catch((error: unknown) => {
          throw linkRefusal(error, target.path, store.home.platform);
        });
      }
      if (unsynced.length === SYNCS_AT_ONCE) await syncFiles();
      const file = await open(path, 'wx', mode === EXECUTABLE ? 0o777 : 0o666);
      unsynced.push(file);
      if (await fillFile(file, target, permissions.get(target.path), parts)) marked.push(target.path);
    });
    await Promise.all([syncFiles(), syncFolders([stagingDir, join(stagingDir, '..')])]);
  } finally {
    await Promise.allSettled(unsynced.map((file) => file.close()));
  }
  return [...new Set(marked)];
}

function removeEmptyFolders(root: string, folder: GitPath, platform: Platform): void {
  for (const entry of readdirSync(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true })) {
    if (entry.isDirectory()) removeEmptyFolders(root, `${folder}/${entry.name}`, platform);
  }
  if (platform === 'darwin') clearIfOnlyFinders(root, folder);
  rmdirSync(onDisk(root, folder));
}

/** Renames the staged files into place, deletions first. No await comes between a file's last check and its rename. */
export async function swap(
  store: Store,
  layout: Layout,
  stagingDir: string,
  targets: readonly Target[],
): Promise<void> {
  const [notes, { root }, { platform }] = [notesOf(store, layout), layout, store.home];
  const swapOne = (target: Target): void => {
    const path = onDisk(root, target.path);
    const probe = prober(root);
    const found = probe(target.path);
    // A drive that ignores letter case may still report a file whose twin in another case has just been moved away.
    const now = found && !target.from && speller(root)(target.path) === undefined ? undefined : found;
    const parents = parentsOf(target.path);
    if (!target.from && now?.isDirectory()) removeEmptyFolders(root, target.path, platform);
    else if (
      stampOf(now) !== stampOf(target.stats) ||
      !parents.every((parent) => probe(parent)?.isDirectory() ?? true)
    ) {
      throw new ChangedMeanwhile(target.path);
    }
    if (!target.to) return renameSync(path, stagedPath(stagingDir, target));
    for (const parent of parents) if (!probe(parent)) makeFolder(notes, root, parent);
    renameSync(stagedPath(stagingDir, target), path);
  };
  for (const target of [...targets.filter(({ to }) => !to), ...targets.filter(({ to }) => to)]) {
    // Each try checks the file again, since the program that held it may have written to it.
    await whenReleased(() => paced(() => swapOne(target)), platform).catch((error: unknown) => {
      throw refusalOf(error, target.path, platform);
    });
  }
}
