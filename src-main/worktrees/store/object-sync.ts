import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { codeOf } from '../../../src-shared/problem';
import { batched } from '../../common/batched';
import { paced } from '../../common/pacing';
import { THIS_PLATFORM } from '../../common/platform';
import { namesIn, syncToDisk } from '../files';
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
      if (THIS_PLATFORM !== 'win32' || codeOf(error) !== 'EPERM') throw error;
    });
  await pLimit(AT_ONCE).map(paths, sync);
}

/** File systems keep time coarsely, so a folder that changed this recently could change again unnoticed. */
const CLOCK_STEP_MS = 2000;

/** Puts a store's new objects on the disk. It searches the store for them only if it has not been told of them all. */
export class ObjectSyncer {
  readonly #storeDir: string;
  /** When each file that was synced had last changed, in the order of their syncs. */
  readonly #synced = new Map<string, bigint>();
  readonly #named: string[] = [];
  #mustSearch = true;
  #searchedAt = 0;

  constructor(storeDir: string) {
    this.#storeDir = storeDir;
  }

  /** Notes an object's file that is new, or that new work relies on. */
  add(file: string): void {
    this.#named.push(file);
  }

  /** Notes that objects may have been written whose files are not known, as by git. */
  addUnknown(): void {
    this.#mustSearch = true;
  }

  /** Waits until every object written so far is on the disk. Callers share the work. */
  readonly sync = batched(async () => {
    const named = this.#named.splice(0);
    // Another process does not tell what it writes.
    const searches = this.#mustSearch || namesIn(join(this.#storeDir, 'users')).length > 1;
    this.#mustSearch = false;
    try {
      await this.#syncNew(named, searches);
    } catch (error) {
      this.#mustSearch = true;
      this.#searchedAt = 0;
      throw error;
    }
  });

  async #syncNew(named: readonly string[], searches: boolean): Promise<void> {
    const startedAt = Date.now();
    const writtenBack = startedAt - WRITE_BACK_MS;
    const fresh = new Map<string, bigint>();
    const look = (path: string): void => {
      const stats = statOf(path);
      if (stats && stats.ctimeMs >= writtenBack && this.#synced.get(path) !== stats.ctimeNs)
        fresh.set(path, stats.ctimeNs);
    };
    new Set(named).forEach(look);
    const since = Math.max(this.#searchedAt - CLOCK_STEP_MS, writtenBack);
    for (const folder of searches ? looseFolders(this.#storeDir) : [])
      if ((statOf(folder)?.mtimeMs ?? 0) >= since) await paced(() => loosePathsIn(folder).forEach(look));
    const loose = [...fresh.keys()];
    // Git syncs a pack's bytes, but not its name.
    for (const { path } of packFiles(this.#storeDir)) look(path);
    const folders = new Set([...fresh.keys()].flatMap((path) => [dirname(path), dirname(dirname(path))]));
    await syncAll(loose, 'file');
    await syncAll([...folders], 'folder');
    for (const [path, changedAt] of this.#synced) {
      if (changedAt >= writtenBack * 1e6) break;
      this.#synced.delete(path);
    }
    for (const [path, changedAt] of fresh) this.#synced.set(path, changedAt);
    if (searches) this.#searchedAt = startedAt;
  }
}
