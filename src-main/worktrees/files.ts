import { randomUUID } from 'node:crypto';
import { readdirSync, type Dirent } from 'node:fs';
import { chmod, lstat, open, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf, ProblemError } from '../../src-shared/problem';
import { isHeld, removeFolder, renamePath } from '../common/held-files';
import { isFinderFile } from '../common/path-names';
import { THIS_PLATFORM } from '../common/platform';
import { onDisk, statOf, type GitPath } from './paths';

export function randomName(): string {
  return randomUUID().slice(0, 8);
}

/** Waits until a file's bytes, or a folder's list of names, are on the disk. */
export async function syncToDisk(path: string | Buffer, kind: 'file' | 'folder'): Promise<void> {
  const isWindows = THIS_PLATFORM === 'win32';
  // Windows cannot sync a folder, and syncs a file only through a handle that may write.
  if (isWindows && kind === 'folder') return;
  await using handle = await open(path, isWindows ? 'r+' : 'r');
  await handle.sync().catch((error: unknown) => {
    // Some network file systems cannot sync a folder either.
    if (kind === 'file' || !['EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
  });
}

/**
 * After a loss of power the file has its old content or the new, and the new once this has resolved. It does not use
 * `writeWhole`, which would block the main process for as long as the disk takes, twice in every landing.
 */
export async function writeWholeSynced(path: string, data: string): Promise<void> {
  const draft = `${path}.${randomName()}.tmp`;
  await writeFile(draft, data, { flush: true });
  await renamePath(draft, path);
  await syncToDisk(dirname(path), 'folder');
}

/** Lists a folder, without the files that macOS adds to any folder that Finder shows. */
export function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir).filter((name) => !isFinderFile(name));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  }
}

/** Lists a folder. Returns undefined if the folder cannot be read, or has just gone. */
export function childrenOf(root: string, folder: GitPath): Dirent[] | undefined {
  try {
    return readdirSync(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true });
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export async function readIfThere(path: string): Promise<Buffer | null> {
  try {
    return await readFile(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES'].includes(codeOf(error) ?? '')) return null;
    throw error;
  }
}

function inside(dir: Buffer | string, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(dir), Buffer.from('/'), name]);
}

/** Gives the owner back the use of everything in a folder. Links are not followed. */
export async function openUp(path: Buffer | string): Promise<void> {
  const stats = await lstat(path);
  const needed = stats.isDirectory() ? 0o700 : 0o600;
  if (!stats.isSymbolicLink() && (stats.mode & needed) !== needed) await chmod(path, stats.mode | needed);
  if (!stats.isDirectory()) return;
  for (const name of await readdir(path, { encoding: 'buffer' })) await openUp(inside(path, name));
}

/** Removes a folder of ours, even one that a tool made read-only. A link's target is left alone. */
export async function removeAll(path: Buffer | string): Promise<void> {
  try {
    await removeFolder(path);
  } catch {
    await openUp(path);
    await removeFolder(path).catch((error: unknown) => {
      if (!isHeld(error, THIS_PLATFORM)) throw error;
      throw new ProblemError(
        `${path.toString()} cannot be removed while a program is using it. Close any terminal or editor that has it open, and try again.`,
      );
    });
  }
}

export interface Size {
  files: number;
  bytes: number;
}

/** Measures what can be read of a file or folder, and stops early once `isEnough` says so. */
export async function sizeOf(top: string, isEnough: (size: Size) => boolean = () => false): Promise<Size> {
  const size = { files: 0, bytes: 0 };
  const waiting: (Buffer | string)[] = [top];
  const visit = async (path: Buffer | string): Promise<void> => {
    const stats = await lstat(path);
    if (stats.isDirectory()) {
      for (const name of await readdir(path, { encoding: 'buffer' })) waiting.push(inside(path, name));
    } else {
      size.files++;
      size.bytes += stats.size;
    }
  };
  while (waiting.length > 0 && !isEnough(size)) await Promise.allSettled(waiting.splice(-64).map(visit));
  return size;
}

/** Whether this is a folder, and not a link to one, with anything in it. */
export function holdsFiles(path: string): boolean {
  return (statOf(path)?.isDirectory() ?? false) && namesIn(path).length > 0;
}
