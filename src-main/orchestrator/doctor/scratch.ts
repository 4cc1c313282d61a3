import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { tryLock } from '../../storage/file-lock';
import { removeContainersOf } from '../../terminals/containers/container-engine';
import { removeDeadOwners } from '../../terminals/private-folders';
import { namesIn, randomName, removeAll } from '../../worktrees/files';

const LOCK = '.lock';

/** The folder that holds all that one checkup makes. Disposing of it removes it. */
export interface Scratch extends AsyncDisposable {
  dir: string;
  /** A home of its own, so that the checkup's stores, worktrees and caches go with the folder. */
  home: string;
}

function parentOf(musterHome: string): string {
  return join(musterHome, 'doctor');
}

/** Makes the folder in Muster's home, because that is the disk on which runs work. */
export function createScratch(musterHome: string): Scratch {
  const dir = join(parentOf(musterHome), randomName());
  try {
    const lock = tryLock(dir + LOCK);
    // Another process has taken the new lock for a dead one's, and is about to remove it.
    if (!lock) return createScratch(musterHome);
    mkdirSync(join(dir, 'home'), { recursive: true });
    return { dir, home: join(dir, 'home'), [Symbol.asyncDispose]: () => remove(dir, lock) };
  } catch (error) {
    throw new ProblemError(
      `No scratch project can be made: ${messageOf(error)}. Check that ${parentOf(musterHome)} is writable, and has room.`,
    );
  }
}

/** Removes what the checkups of dead processes have left. It never rejects. */
export async function removeDeadScratch(musterHome: string): Promise<void> {
  try {
    // Work that a Stop abandoned can make a folder again after its lock has gone, so either name counts.
    for (const name of new Set(namesIn(parentOf(musterHome)).map((each) => basename(each, LOCK)))) {
      const dir = join(parentOf(musterHome), name);
      const lock = tryLock(dir + LOCK);
      if (lock) await remove(dir, lock);
    }
  } catch (error) {
    logSwallowed("listing the doctor's folders", error);
  }
}

/** The lock's file goes last, so that a folder which cannot be removed now is found again. */
async function remove(dir: string, lock: Disposable): Promise<void> {
  try {
    {
      using _lock = lock;
      await removeDeadOwners(join(dir, 'home'), removeContainersOf);
      await removeAll(dir);
    }
    await removeAll(dir + LOCK);
  } catch (error) {
    logSwallowed("removing the doctor's folder", error);
  }
}
