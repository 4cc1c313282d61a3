import { renameSync, rmSync } from 'node:fs';

/** A virus scanner may hold a folder of new programs for many seconds. */
const TRIES = 60;
const PAUSE_MS = 250;

/**
 * Runs `act`, and on Windows runs it again for a while if another program holds its file. The scripts run before
 * anything is built, so they cannot use the app's function of the same name.
 *
 * @param {() => void} act
 */
export function whenReleased(act, platform = process.platform) {
  for (let left = platform === 'win32' ? TRIES : 0; left > 0; left--) {
    try {
      return act();
    } catch (error) {
      if (!(error instanceof Error && 'code' in error && /^(EBUSY|EPERM|EACCES|ENOTEMPTY)$/.test(String(error.code))))
        throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
  }
  return act();
}

/**
 * @param {string} from
 * @param {string} to
 */
export function renamePath(from, to) {
  whenReleased(() => renameSync(from, to));
}

/**
 * Removes a file, or a folder and all in it, if it is there.
 *
 * @param {string} path
 */
export function removePath(path) {
  whenReleased(() => rmSync(path, { recursive: true, force: true }));
}
