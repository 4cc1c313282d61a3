import { renameSync, unlinkSync, type PathLike } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../src-shared/problem';
import { THIS_PLATFORM, type Platform } from './platform';

/** A virus scanner or the search index usually lets go of a new file within a second. */
const PAUSES_MS = [10, 20, 40, 80, 150, 300, 600, 1200];
/** A wait that blocks the process is kept to 0.6 s. */
const BLOCKING_PAUSES_MS = PAUSES_MS.slice(0, 6);

/** Whether an error may only mean that another program has the file open. Other systems let an open file be moved. */
export function isHeld(error: unknown, platform: Platform): boolean {
  return platform === 'win32' && ['EBUSY', 'EPERM', 'EACCES'].includes(codeOf(error) ?? '');
}

/** Runs `act`, and on Windows runs it again for a while if another program holds its file. Throws the last error. */
export async function whenReleased<Value>(
  act: () => Value | Promise<Value>,
  platform: Platform = THIS_PLATFORM,
): Promise<Value> {
  for (const pause of PAUSES_MS) {
    try {
      return await act();
    } catch (error) {
      if (!isHeld(error, platform)) throw error;
    }
    await sleep(pause);
  }
  return act();
}

export function whenReleasedSync<Value>(act: () => Value, platform: Platform = THIS_PLATFORM): Value {
  for (const pause of BLOCKING_PAUSES_MS) {
    try {
      return act();
    } catch (error) {
      if (!isHeld(error, platform)) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
  }
  return act();
}

export function renamePath(from: PathLike, to: PathLike): Promise<void> {
  return whenReleased(() => rename(from, to));
}

export function renamePathSync(from: PathLike, to: PathLike): void {
  whenReleasedSync(() => renameSync(from, to));
}

/** Removes a file or a link, if it is there. */
export function removeFile(path: PathLike): Promise<void> {
  return whenReleased(() => rm(path, { force: true }));
}

/** Unlike `rmSync`, which is left to the C++ library, `unlinkSync` is sure to remove a read-only file on Windows. */
export function removeFileSync(path: PathLike): void {
  try {
    whenReleasedSync(() => unlinkSync(path));
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) throw error;
  }
}

/** Removes a folder and all in it, if it is there. A link's target is left alone. */
export function removeFolder(path: PathLike): Promise<void> {
  // A folder is not empty until every program has closed the files that were deleted from it, which `rm` waits for.
  return whenReleased(() => rm(path, { recursive: true, force: true, maxRetries: 2 }));
}
