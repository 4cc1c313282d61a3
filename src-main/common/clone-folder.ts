import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { logSwallowed } from './diagnostics';
import type { Platform } from './platform';

/** The system's own `cp`, since GNU's may come first on the PATH, and a folder that is sure to be on APFS. */
export const MACOS = { cp: '/bin/cp', onApfs: '/' };

/**
 * Where it cannot clone, the `cp -c` of macOS 14 and later copies every byte and says nothing. Across volumes some
 * versions do that too, and others fail for each file. So its exit code proves nothing, and the disk is asked first.
 */
function isOneApfsVolume(source: string, folder: string): boolean {
  return statSync(source).dev === statSync(folder).dev && statfsSync(folder).type === statfsSync(MACOS.onApfs).type;
}

/**
 * Clones a folder or a file, with its times, modes and links. A clone takes no room until it is changed. `target` must
 * not exist, and its parent must. Returns false if the two are not on one disk that can clone, and always on Windows,
 * which has no program for it. After false or an abort, the caller removes whatever is at `target`.
 */
export async function cloneFolder(
  platform: Platform,
  source: string,
  target: string,
  signal?: AbortSignal,
): Promise<boolean> {
  signal?.throwIfAborted();
  if (platform === 'win32' || (platform === 'darwin' && !isOneApfsVolume(source, dirname(target)))) return false;
  // Node cannot clone a file on macOS, and takes several calls for each file where it can.
  const [program, ...flags] = platform === 'darwin' ? [MACOS.cp, '-cRpP'] : ['cp', '--reflink=always', '-a'];
  const ended = Promise.withResolvers<Error | null>();
  const child = execFile(program, [...flags, '--', source, target], ended.resolve);
  // Node's own `signal` option would return while `cp` still writes.
  const stop = (): void => void child.kill('SIGKILL');
  signal?.addEventListener('abort', stop);
  const failure = await ended.promise;
  signal?.removeEventListener('abort', stop);
  signal?.throwIfAborted();
  if (failure && platform === 'darwin') logSwallowed('cloning a folder', failure);
  return failure === null;
}

/** Whether files in this folder can be cloned, as on APFS, btrfs, XFS and ZFS. It finds out by trying. */
export async function canClone(platform: Platform, folder: string): Promise<boolean> {
  if (platform === 'win32') return false;
  const trial = mkdtempSync(join(folder, 'clone-'));
  try {
    writeFileSync(join(trial, 'source'), '.');
    return await cloneFolder(platform, join(trial, 'source'), join(trial, 'target'));
  } finally {
    rmSync(trial, { recursive: true, force: true });
  }
}
