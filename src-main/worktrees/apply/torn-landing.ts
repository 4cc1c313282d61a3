import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { realPath } from '../../common/real-path';
import { namesIn, readIfThere, removeAll } from '../files';
import type { Home } from '../home';
import { statOf } from '../paths';
import { commitPending, dropPending, pendingFile, readPending, type PendingLanding } from './pending-landing';
import { isSpent, pendingCopyIn, STAGING_PREFIX } from './staging';

/** Finds the staging folders. Each lies in a project, which is the root or any sub-folder of it that has a store. */
async function stagingDirsIn(home: Home, root: string): Promise<string[]> {
  const prefixes = await Promise.all(home.storeKeys().map((key) => readIfThere(join(home.stores, key, 'prefix'))));
  const dirs = new Set([root, ...prefixes.map((prefix) => join(root, prefix?.toString() ?? ''))]);
  return [...dirs]
    .filter((dir) => statOf(realPath(dir))?.isDirectory())
    .flatMap((dir) => namesIn(dir).flatMap((name) => (name.startsWith(STAGING_PREFIX) ? join(dir, name) : [])))
    .filter((dir) => !isSpent(dir));
}

/**
 * Restores a pending landing's unreadable record from its copy, and returns it if it is still to be settled. This is
 * safe because files are swapped only while a staging folder exists and holds a copy of the record.
 */
export async function restorePending(home: Home, root: string): Promise<PendingLanding | null> {
  const file = pendingFile(home, root);
  if (!existsSync(file) || !existsSync(root)) return null;
  for (const stagingDir of await stagingDirsIn(home, root)) {
    const copy = readPending(pendingCopyIn(stagingDir));
    if (copy?.place.root === root && copy.stage === basename(stagingDir) && home.storeKeys().includes(copy.store)) {
      await commitPending(home, copy);
      return copy;
    }
    const written = await readIfThere(pendingCopyIn(stagingDir));
    if (written ? written.length > 0 : namesIn(stagingDir).some((name) => name !== '.gitignore')) {
      throw new ProblemError(
        `A landing in ${root} was cut short, and its record (${file}) is damaged, so it may be half made. ` +
          `The files that it had yet to write, and those that it deleted, are in ${stagingDir}. ` +
          "Check the project's files, then delete that folder and try again.",
      );
    }
    await removeAll(stagingDir);
  }
  dropPending(home, root);
  return null;
}
