import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { namesIn, readIfThere, removeAll } from '../files';
import type { Home } from '../home';
import { commitEntry, dropEntry, openFile, readEntry, type Entry } from './pending-landing';
import { entryCopyIn, STAGE_PREFIX } from './staging';

/** A stage lies in the folder that was opened, which may be any sub-folder of the root that has a store. */
async function stagesIn(home: Home, root: string): Promise<string[]> {
  const prefixes = await Promise.all(home.storeKeys().map((key) => readIfThere(join(home.stores, key, 'prefix'))));
  const dirs = new Set([root, ...prefixes.map((prefix) => join(root, prefix?.toString() ?? ''))]);
  return [...dirs]
    .filter((dir) => existsSync(`${dir}/`))
    .flatMap((dir) => namesIn(dir).flatMap((name) => (name.startsWith(STAGE_PREFIX) ? join(dir, name) : [])));
}

/**
 * Mends a folder's entry that is there and cannot be read, and returns it if a landing is still to be settled. Files are
 * swapped only while there is a stage, and only once the stage has a copy of the entry.
 */
export async function mendEntry(home: Home, root: string): Promise<Entry | null> {
  const file = openFile(home, root);
  if (!existsSync(file) || !existsSync(root)) return null;
  for (const stage of await stagesIn(home, root)) {
    const copy = readEntry(entryCopyIn(stage));
    if (copy?.place.root === root && copy.stage === basename(stage) && home.storeKeys().includes(copy.store)) {
      await commitEntry(home, copy);
      return copy;
    }
    const written = await readIfThere(entryCopyIn(stage));
    if (written ? written.length > 0 : namesIn(stage).some((name) => name !== '.gitignore')) {
      throw new ProblemError(
        `A landing in ${root} was cut short, and its journal (${file}) is damaged, so it may be half made. ` +
          `The files that it had yet to write, and those that it deleted, are in ${stage}. ` +
          "Check the project's files, then delete that folder and try again.",
      );
    }
    await removeAll(stage);
  }
  dropEntry(home, root);
  return null;
}
