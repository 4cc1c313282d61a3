import { open } from 'node:fs/promises';
import type { DatabaseSync } from 'node:sqlite';
import { batched } from '../common/batched';

const LULL_MS = 1000;
const WRITES_WORTH_IT = 200;
/** About 40 MB, for work that has no lull. */
const PAGES_AT_MOST = 10_000;

/**
 * Moves the write-ahead log into the database during a lull. SQLite would do it inside a write, every 1,000 pages, and
 * block the main process for as long as a disk that a fan-out keeps busy takes to answer.
 */
export class Checkpoints implements Disposable {
  readonly #database: DatabaseSync;
  #writes = 0;
  #timer: NodeJS.Timeout | undefined;
  #isSynced = false;
  readonly #checkpoint: () => void;

  constructor(database: DatabaseSync, checkpoint: () => void) {
    this.#checkpoint = checkpoint;
    this.#database = database;
    database.exec(`PRAGMA wal_autocheckpoint = ${PAGES_AT_MOST}`);
  }

  /** Waits until all that has been written so far is on the disk. Callers share the work. */
  readonly sync = batched(async () => {
    if (this.#isSynced || !this.#database.isOpen) return;
    this.#isSynced = true;
    try {
      // The long wait for the disk happens on another thread. SQLite holds no lock on this file that closing it could drop.
      await using file = await open(`${this.#database.location()}-wal`, 'r+');
      await file.datasync();
    } catch (error) {
      this.#isSynced = false;
      throw error;
    }
  });

  noteWrite(): void {
    this.#isSynced = false;
    if (++this.#writes < WRITES_WORTH_IT) return;
    // One that fails leaves the log as it is, for the next.
    this.#timer ??= setTimeout(() => void this.#run().catch(() => {}), LULL_MS).unref();
    this.#timer.refresh();
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    this.#writes = 0;
    this.#timer = undefined;
    await this.sync();
    if (this.#database.isOpen) this.#checkpoint();
  }
}
