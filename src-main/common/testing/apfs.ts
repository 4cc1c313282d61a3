import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { MACOS } from '../clone-folder';
import { THIS_PLATFORM } from '../platform';

/** Until the test ends, the branch for macOS gets a stand-in for BSD's `cp`, and takes this folder's disk for APFS. */
export function pretendApfs(folder: string) {
  if (THIS_PLATFORM === 'darwin') return;
  const real = { ...MACOS };
  Object.assign(MACOS, { cp: join(import.meta.dirname, 'bsd-cp.sh'), onApfs: folder });
  onTestFinished(() => void Object.assign(MACOS, real));
}
