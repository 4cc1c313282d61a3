import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { logSwallowed } from '../common/diagnostics';
import { removeFileSync } from '../common/held-files';
import { stampOf } from '../common/stamp';

/** SQLite's result codes for a malformed file, and for one that is no database. */
const DAMAGE_CODES = [11, 26];

export function isDamage(error: unknown): boolean {
  return error instanceof Error && 'errcode' in error && DAMAGE_CODES.includes(Number(error.errcode) & 0xff);
}

export function cannotOpen(path: string, cause: unknown): ProblemError {
  return new ProblemError(
    `${path} cannot be opened (${messageOf(cause)}), and has been left as it is. Restore it from a backup, or move it away to start afresh.`,
  );
}

function noteFile(path: string): string {
  return `${path}-sound`;
}

function presentStamp(path: string): string {
  return stampOf(statSync(path, { bigint: true, throwIfNoEntry: false }));
}

function notedStamp(path: string): string {
  return existsSync(noteFile(path)) ? readFileSync(noteFile(path), 'utf8') : '';
}

/** Notes that the database is as Muster left it, which spares the next launch from reading all of it. */
export function noteSound(path: string): void {
  try {
    writeFileSync(noteFile(path), presentStamp(path));
  } catch (error) {
    // Without the note, the next launch checks the whole database.
    logSwallowed('noting that the database is sound', error);
  }
}

/** Wraps a write of Muster's and renews the note afterwards, unless something else has changed the file before. */
export function keepingNote(path: string): Disposable {
  const before = presentStamp(path);
  return {
    [Symbol.dispose]() {
      if (before && presentStamp(path) !== before && notedStamp(path) === before) noteSound(path);
    },
  };
}

export function noteDamaged(path: string): void {
  removeFileSync(noteFile(path));
}

/** Throws if the database is damaged. It reads every page, unless the file is as Muster last left it. */
export function requireSound(path: string): void {
  if (!existsSync(path)) return noteDamaged(path);
  const noted = notedStamp(path);
  if (noted === presentStamp(path)) return;
  // SQLite would take an emptied file for a new database.
  if (noted && statSync(path).size === 0) throw new Error('it has been emptied');
  // A connection that may write would move the write-ahead log into the file as it closed.
  using database = new DatabaseSync(path, { readOnly: true, timeout: 10_000 });
  // Checking the search table itself would index all its text again. The tables that hold it are checked.
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0").all();
  for (const name of ['sqlite_schema', ...tables.map((table) => String(table['name']))]) {
    const verdict = database.prepare('SELECT * FROM pragma_quick_check(?) LIMIT 1').get(name)?.['quick_check'];
    if (verdict !== 'ok') throw new Error('some of its pages are damaged');
  }
}

/** Closes a database without moving its write-ahead log into it, which only the last connection does. */
export function closeUntouched(database: DatabaseSync, path: string): void {
  using last = new DatabaseSync(path, { readOnly: true });
  try {
    last.exec('PRAGMA user_version');
  } catch (error) {
    if (!isDamage(error)) throw error;
  } finally {
    database.close();
  }
}
