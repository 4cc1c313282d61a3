import { mkdirSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../src-shared/problem';
import { isDamage } from './soundness';

const POLL_MS = 20;

/**
 * Takes a lock that holds across processes, or returns null if another holder has it. It is SQLite's exclusive lock
 * on an empty file: every system drops that when its holder dies, so no lock goes stale and no process id is guessed at.
 */
export function tryLock(path: string): Disposable | null {
  mkdirSync(dirname(path), { recursive: true });
  const database = new DatabaseSync(path);
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if (/database is locked/.test(messageOf(error))) return null;
    if (!isDamage(error)) throw error;
    // Nobody can hold a lock on a file that is not a database, so emptying it is safe.
    truncateSync(path);
    return tryLock(path);
  }
  return {
    [Symbol.dispose]() {
      if (database.isOpen) database.close();
    },
  };
}

export async function waitForLock(path: string, signal?: AbortSignal): Promise<Disposable> {
  for (;;) {
    signal?.throwIfAborted();
    const lock = tryLock(path);
    if (lock) return lock;
    await delay(POLL_MS);
  }
}
