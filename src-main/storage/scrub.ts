import type { DatabaseSync } from 'node:sqlite';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';

/** Up to this size, writing the whole database anew takes about a tenth of a second. */
const REWRITE_BYTES = 16 * 1024 ** 2;
const PAGES_IN_A_STEP = 200;
const INCREMENTAL = 2;

/**
 * Removes from the file all that deleted rows have left in it, and shrinks it. It works in short steps, unless
 * `mayBlock` allows a long one. Returns false if something remains to be done later.
 */
export async function scrub(database: DatabaseSync, mayBlock: boolean): Promise<boolean> {
  const ask = (sql: string): number => Number(Object.values(database.prepare(sql).get() ?? {})[0]);
  // The search index keeps the words of deleted rows until its parts are merged. A negative count starts that.
  for (let pages = -PAGES_IN_A_STEP; ; pages = PAGES_IN_A_STEP) {
    const before = ask('SELECT total_changes()');
    database.exec(`INSERT INTO search (search, rank) VALUES ('merge', ${pages})`);
    if (ask('SELECT total_changes()') - before < 2) break;
    await yieldToEventLoop();
  }

  const usedBytes = (ask('PRAGMA page_count') - ask('PRAGMA freelist_count')) * ask('PRAGMA page_size');
  // A database from an earlier release can shrink in steps only after it has been written anew once.
  const canStep = ask('PRAGMA auto_vacuum') === INCREMENTAL;
  const mustRewrite = usedBytes <= REWRITE_BYTES || (!canStep && mayBlock);
  if (mustRewrite) database.exec(`PRAGMA auto_vacuum = ${INCREMENTAL}; VACUUM`);
  while (canStep && ask('PRAGMA freelist_count') > 0) {
    database.exec(`PRAGMA incremental_vacuum(${PAGES_IN_A_STEP})`);
    await yieldToEventLoop();
  }

  const timeoutMs = ask('PRAGMA busy_timeout');
  database.exec('PRAGMA busy_timeout = 0');
  try {
    const isLogInUse = ask('PRAGMA wal_checkpoint(TRUNCATE)') !== 0;
    return !isLogInUse && (canStep || mustRewrite);
  } finally {
    database.exec(`PRAGMA busy_timeout = ${timeoutMs}`);
  }
}
