import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { codeOf } from '../../src-shared/problem';
import { logSwallowed } from '../common/diagnostics';
import { removeFolder as removeWhenReleased } from '../common/held-files';
import { THIS_PLATFORM } from '../common/platform';
import { tryLock, waitForLock } from '../storage/file-lock';
import { runProgram } from './program';
import type { Backend } from './terminal';

/** The folders of the terminals that close within this time are removed together. */
const GATHER_MS = 500;

/** The files of one run's terminals. */
export interface TerminalFolder {
  path: string;
  /** The path of the `OwnerFolder` that this folder is in. */
  owner: string;
  /** Holds what the app writes. A confined shell can only read this folder, and so cannot plant a link in it. */
  control: string;
  driver: string;
  /** Holds what the shells write: `tmp`, and each shell's saved state. The app reads nothing from this folder. */
  writable: string;
  tmp: string;
}

/** The folder for all the terminals of one process. The process holds the folder's lock for as long as it lives. */
export interface OwnerFolder extends AsyncDisposable {
  /** Groups folders by backend: a shared container mounts a whole group, and must not reach local shells' files. */
  newTerminalFolder(group: Backend['kind']): TerminalFolder;
  /** Removes a closed terminal's folder in the background, so that Stop does not wait for the disk. */
  discard(folder: TerminalFolder): void;
}

export async function createOwnerFolder(home: string): Promise<OwnerFolder> {
  const id = randomBytes(6).toString('hex');
  const parent = join(home, 'terminals');
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const path = join(realpathSync.native(parent), id);
  const lock = await waitForLock(`${path}.lock`);
  mkdirSync(path);
  let count = 0;
  const removals = pLimit(1);
  const discarded: string[] = [];
  let gathering: NodeJS.Timeout | undefined;
  return {
    newTerminalFolder: (group) => createTerminalFolder(path, join(path, group, String(++count))),
    discard(folder) {
      if (discarded.push(folder.path) > 1) return;
      gathering = setTimeout(() => void removals(() => removeFolders(discarded.splice(0))), GATHER_MS).unref();
    },
    [Symbol.asyncDispose]() {
      // The folders that still wait for removal lie in the owner's folder, and are removed with it.
      clearTimeout(gathering);
      removals.clearQueue();
      return removals(() => removeOwnerFolder(path, lock));
    },
  };
}

/** Removes the folder of each dead process, once `release` reports that the containers it records are gone. */
export async function removeDeadOwners(home: string, release: (path: string) => Promise<boolean>): Promise<void> {
  const parent = join(home, 'terminals');
  const entries = await readdir(parent, { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') logSwallowed("listing the terminals' folders", error);
    return [];
  });
  for (const entry of entries.filter((found) => found.isDirectory())) {
    const path = join(parent, entry.name);
    using lock = tryLock(`${path}.lock`);
    if (lock && (await release(path))) await removeOwnerFolder(path, lock);
  }
}

/** Removes a folder, and never rejects. The next recovery tries again to remove whatever is left. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => removeWhenReleased(path);
  await remove().catch(async () => {
    // Overlays and Go's module cache leave folders that even their owner may not change.
    if (THIS_PLATFORM !== 'win32') await runProgram({ file: 'chmod', args: ['-R', 'u+rwX', path] });
    await remove().catch((error: unknown) => logSwallowed("removing a terminal's folder", error));
  });
}

/** One process removes them all, because Node takes a hundred turns of the main process for each terminal's folder. */
async function removeFolders(paths: readonly string[]): Promise<void> {
  const args = ['-c', 'rm -rf "$@" || { chmod -R u+rwX "$@"; rm -rf "$@"; }', 'sh', ...paths];
  const env = { PATH: '/usr/bin:/bin' };
  if (THIS_PLATFORM !== 'win32' && (await runProgram({ file: '/bin/sh', args, env })).ok) return;
  for (const path of paths) await removeFolder(path);
}

async function removeOwnerFolder(path: string, lock: Disposable): Promise<void> {
  await removeFolder(path);
  lock[Symbol.dispose]();
  await Promise.all([`${path}.lock`, `${path}.lock-journal`].map(removeFolder));
}

function createTerminalFolder(owner: string, path: string): TerminalFolder {
  const control = join(path, 'control');
  const writable = join(path, 'own');
  const tmp = join(writable, 'tmp');
  for (const folder of [control, tmp]) mkdirSync(folder, { recursive: true });
  return { path, owner, control, driver: join(control, 'driver.sh'), writable, tmp };
}
