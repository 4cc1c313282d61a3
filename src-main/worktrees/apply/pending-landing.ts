import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { changeSchema } from '../../../src-shared/log/runs';
import { codeOf } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { parseJson } from '../../common/parse-json';
import { writeWhole } from '../../common/write-whole';
import { namesIn, writeWholeSynced } from '../files';
import type { Home } from '../home';
import { keyOf } from '../paths';

const versionSchema = z.object({ mode: z.string(), id: z.string() }).nullable();

const entrySchema = z.object({
  id: z.string(),
  /** The process that will acknowledge it. */
  owner: z.string(),
  store: z.string(),
  place: z.object({ root: z.string(), dir: z.string(), prefix: z.string() }),
  /** The stage's name in `place.dir`. */
  stage: z.string(),
  applied: changeSchema,
  state: z.enum(['staging', 'swapping', 'whole', 'reverting']),
  /** While reverting: what takes the folder back. */
  back: z.array(z.object({ path: z.string(), from: versionSchema, to: versionSchema })).optional(),
});
export type Entry = z.infer<typeof entrySchema>;

/** A folder has at most one landing under way, since it is written under the folder's `files` lock. */
export function openFile(home: Home, root: string): string {
  return join(home.journal, `${keyOf(root)}.open`);
}

/** Null if the file is gone, and also if it is empty or torn, so that it never stands in the way of other projects. */
export function readEntry(file: string): Entry | null {
  try {
    return entrySchema.safeParse(parseJson(readFileSync(file, 'utf8'))).data ?? null;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

function entries(home: Home, extension: string): { file: string; entry: Entry }[] {
  return namesIn(home.journal)
    .filter((name) => name.endsWith(extension))
    .sort()
    .flatMap((name) => {
      const file = join(home.journal, name);
      try {
        const entry = readEntry(file);
        return entry ? [{ file, entry }] : [];
      } catch (error) {
        // One that cannot be read must not hold up the others. If it is open, its own folder refuses to be used.
        logSwallowed('reading a pending landing', error);
        return [];
      }
    });
}

/** For an entry that nothing depends on yet. A loss of power may leave it empty. */
export function writeEntry(home: Home, entry: Entry): void {
  writeWhole(openFile(home, entry.place.root), JSON.stringify(entry), { fsync: false });
}

/** Resolves once the entry is on the disk. */
export function commitEntry(home: Home, entry: Entry): Promise<void> {
  return writeWholeSynced(openFile(home, entry.place.root), JSON.stringify(entry));
}

export function openEntry(home: Home, root: string): Entry | null {
  return existsSync(openFile(home, root)) ? readEntry(openFile(home, root)) : null;
}

export function openEntries(home: Home): Entry[] {
  return entries(home, '.open').map(({ entry }) => entry);
}

export function dropEntry(home: Home, root: string): void {
  rmSync(openFile(home, root), { force: true });
}

/** Files a whole landing, and returns the function that acknowledges it. */
export function closeEntry(home: Home, root: string): () => Promise<void> {
  const file = join(home.journal, `${Date.now()}-${randomUUID()}.landed`);
  renameSync(openFile(home, root), file);
  return () => home.syncLog().then(() => rm(file, { force: true }));
}

export function landedEntries(home: Home): (Entry & { acknowledge: () => Promise<void> })[] {
  // A torn entry stood for a landing that is whole. Its work reads as waiting, and landing it again changes nothing.
  return entries(home, '.landed').map(({ file, entry }) => ({
    ...entry,
    acknowledge: () => home.syncLog().then(() => rm(file, { force: true })),
  }));
}
