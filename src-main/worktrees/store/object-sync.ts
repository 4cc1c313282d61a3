import { dirname } from 'node:path';
import pLimit from 'p-limit';
import { codeOf } from '../../../src-shared/problem';
import { batched } from '../../common/batched';
import { paced } from '../../common/pacing';
import { syncToDisk } from '../files';
import { statOf } from '../paths';
import { looseFolders, loosePathsIn, packFiles, WRITE_BACK_MS } from './object-files';

/** This many syncs keep the thread pool busy. The file system serves syncs that wait together with one write. */
const AT_ONCE = 32;

async function syncAll(paths: readonly string[], kind: 'file' | 'folder'): Promise<void> {
  const sync = (path: string): Promise<void> =>
    syncToDisk(path, kind).catch((error: unknown) => {
      // The object has just moved into a pack, which git has synced.
      if (codeOf(error) === 'ENOENT') return;
      // On Windows git's read-only files cannot be synced from here, so the store has git sync them.
      if (process.platform !== 'win32' || codeOf(error) !== 'EPERM') throw error;
    });
  await pLimit(AT_ONCE).map(paths, sync);
}

/** File systems keep time coarsely, so a folder that changed this recently could change again unnoticed. */
const CLOCK_STEP_MS = 2000;

/** Returns the function that waits until every object written so far is on the disk. Callers share the work. */
export function objectSyncer(storeDir: string): () => Promise<void> {
  /** When each file that was synced had last changed. */
  const synced = new Map<string, bigint>();
  let lastRun = 0;
  return batched(async () => {
    const startedAt = Date.now();
    const since = Math.max(lastRun - CLOCK_STEP_MS, startedAt - WRITE_BACK_MS);
    const fresh = new Map<string, bigint>();
    const look = (path: string): void => {
      const stats = statOf(path);
      if (stats && stats.ctimeMs >= since && synced.get(path) !== stats.ctimeNs) fresh.set(path, stats.ctimeNs);
    };
    for (const folder of looseFolders(storeDir))
      if ((statOf(folder)?.mtimeMs ?? 0) >= since) await paced(() => loosePathsIn(folder).forEach(look));
    const loose = [...fresh.keys()];
    // Git syncs a pack's bytes, but not its name.
    for (const { path } of packFiles(storeDir)) look(path);
    const folders = new Set([...fresh.keys()].flatMap((path) => [dirname(path), dirname(dirname(path))]));
    await syncAll(loose, 'file');
    await syncAll([...folders], 'folder');
    for (const [path, changedAt] of synced) if (changedAt < since * 1e6) synced.delete(path);
    for (const [path, changedAt] of fresh) synced.set(path, changedAt);
    lastRun = startedAt;
  });
}
