import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { changeSchema } from '../../../src-shared/log/runs';
import { codeOf } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { removeFile, removeFileSync, renamePathSync } from '../../common/held-files';
import { parseJson } from '../../common/parse-json';
import { writeWhole } from '../../common/write-whole';
import { namesIn, writeWholeSynced } from '../files';
import type { Home } from '../home';
import { keyOf } from '../paths';

const versionSchema = z.object({ mode: z.string(), id: z.string() }).nullable();

const pendingSchema = z.object({
  id: z.string(),
  /** The process that will acknowledge the landing. */
  owner: z.string(),
  store: z.string(),
  /** The folder's `Layout`. */
  place: z.object({ root: z.string(), dir: z.string(), prefix: z.string() }),
  /** The staging folder's name in `place.dir`. */
  stage: z.string(),
  applied: changeSchema,
  state: z.enum(['staging', 'swapping', 'whole', 'reverting']),
  /** The edits that take the landing back. They are recorded when the state becomes `reverting`. */
  back: z.array(z.object({ path: z.string(), from: versionSchema, to: versionSchema })).optional(),
});
export type PendingLanding = z.infer<typeof pendingSchema>;

/** Returns the path of a folder's record. The `files` lock allows only one landing under way in each folder. */
export function pendingFile(home: Home, root: string): string {
  return join(home.pendingLandings, `${keyOf(root)}.open`);
}

/** Returns null if the record is gone, and also if it is empty or torn, so that it never blocks other projects. */
export function readPending(file: string): PendingLanding | null {
  try {
    return pendingSchema.safeParse(parseJson(readFileSync(file, 'utf8'))).data ?? null;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

function entries(home: Home, extension: string): { file: string; pending: PendingLanding }[] {
  return namesIn(home.pendingLandings)
    .filter((name) => name.endsWith(extension))
    .sort()
    .flatMap((name) => {
      const file = join(home.pendingLandings, name);
      try {
        const pending = readPending(file);
        return pending ? [{ file, pending }] : [];
      } catch (error) {
        // An unreadable record must not hold up the others. If its landing is under way, only its own folder is
        // blocked.
        logSwallowed('reading a pending landing', error);
        return [];
      }
    });
}

/** Writes a record that nothing depends on yet. A loss of power may leave it empty. */
export function writePending(home: Home, pending: PendingLanding): void {
  writeWhole(pendingFile(home, pending.place.root), JSON.stringify(pending), { fsync: false });
}

/** Writes a record, and resolves once it is on the disk. */
export function commitPending(home: Home, pending: PendingLanding): Promise<void> {
  return writeWholeSynced(pendingFile(home, pending.place.root), JSON.stringify(pending));
}

export function pendingIn(home: Home, root: string): PendingLanding | null {
  return existsSync(pendingFile(home, root)) ? readPending(pendingFile(home, root)) : null;
}

export function allPending(home: Home): PendingLanding[] {
  return entries(home, '.open').map(({ pending }) => pending);
}

export function dropPending(home: Home, root: string): void {
  removeFileSync(pendingFile(home, root));
}

/** Marks a landing's record as landed, and returns the function that acknowledges the landing. */
export function closePending(home: Home, root: string): () => Promise<void> {
  const file = join(home.pendingLandings, `${Date.now()}-${randomUUID()}.landed`);
  renamePathSync(pendingFile(home, root), file);
  return () => home.syncLog().then(() => removeFile(file));
}

export function unacknowledgedLandings(home: Home): (PendingLanding & { acknowledge: () => Promise<void> })[] {
  // A torn record is skipped, since its landing is complete. The work shows as waiting, and landing it changes nothing.
  return entries(home, '.landed').map(({ file, pending }) => ({
    ...pending,
    acknowledge: () => home.syncLog().then(() => removeFile(file)),
  }));
}
