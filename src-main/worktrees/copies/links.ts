import { constants, statSync } from 'node:fs';
import { copyFile, symlink } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Platform } from '../../common/platform';

/** Whether a path leads to a folder. A closing slash would not tell, because Windows ignores it. */
export function leadsToFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}

/**
 * Whether anyone may link to this. On Windows a symbolic link needs elevation or Developer Mode. A junction needs
 * neither, but leads only to a folder, and not to one on a share.
 */
export function canLink(platform: Platform, destination: string, isFolder: boolean): boolean {
  return platform !== 'win32' || (isFolder && !destination.startsWith('\\\\'));
}

export interface Link {
  path: string;
  /** Where the link leads, which may be relative to its folder, and need not exist yet. */
  leadsTo: string;
  /** Something that exists, and is the same as what the link will lead to. */
  like: string;
}

/** Makes a link with no special rights. Where a file cannot be linked it is copied, and such a folder is left out. */
export async function makeLink(platform: Platform, { path, leadsTo, like }: Link): Promise<void> {
  if (platform !== 'win32') return symlink(leadsTo, path);
  const isFolder = leadsToFolder(like);
  if (canLink(platform, leadsTo, isFolder)) await symlink(resolve(dirname(path), leadsTo), path, 'junction');
  else if (!isFolder) await copyFile(like, path, constants.COPYFILE_EXCL);
}
