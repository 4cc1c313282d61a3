import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { ProblemError } from '../../src-shared/problem';
import { cannotOpen, requireSound } from './soundness';

/** Entry N takes the schema from version N to N + 1. A released entry is never edited: add another. */
const MIGRATIONS = [
  `CREATE TABLE conversations (
     id TEXT PRIMARY KEY,
     title TEXT NOT NULL,
     project TEXT NOT NULL,
     scratch INTEGER NOT NULL,
     mode TEXT NOT NULL,
     model TEXT,
     status TEXT NOT NULL,
     pinned INTEGER NOT NULL,
     updated_at INTEGER NOT NULL
   ) STRICT;
   CREATE TABLE events (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
     at INTEGER NOT NULL,
     body TEXT NOT NULL
   ) STRICT;
   CREATE INDEX events_by_conversation ON events (conversation_id, seq);
   CREATE TABLE outputs (
     id TEXT PRIMARY KEY,
     conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
     run_id TEXT,
     text TEXT NOT NULL
   ) STRICT;
   CREATE INDEX outputs_by_conversation ON outputs (conversation_id);
   CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = 'trigram');
   CREATE TRIGGER index_event AFTER INSERT ON events BEGIN
     INSERT INTO search (rowid, text) SELECT new.seq, said FROM (
       SELECT CASE new.body ->> 'type'
         WHEN 'message' THEN iif(new.body ->> 'origin' IN ('user', 'parent'), new.body ->> 'text', '')
         WHEN 'reply' THEN new.body ->> '$.reply.text'
       END AS said
     ) WHERE said <> '';
   END;
   CREATE TRIGGER forget_event AFTER DELETE ON events BEGIN
     DELETE FROM search WHERE rowid = old.seq;
   END;`,
  `ALTER TABLE conversations ADD COLUMN branch TEXT;
   ALTER TABLE conversations ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE conversations ADD COLUMN plan_first INTEGER NOT NULL DEFAULT 0;`,
  // Search leaves out the tasks that Muster wrote, for judges and for a strategy's roles. The user's points in a debate
  // could be found only through those tasks, so they are indexed by themselves.
  `DROP TRIGGER index_event;
   CREATE TRIGGER index_event AFTER INSERT ON events BEGIN
     INSERT INTO search (rowid, text) SELECT new.seq, said FROM (
       SELECT CASE new.body ->> 'type'
         WHEN 'message' THEN iif(
           new.body ->> 'origin' IN ('user', 'parent') AND new.body ->> 'topic' IS NULL, new.body ->> 'text', '')
         WHEN 'reply' THEN new.body ->> '$.reply.text'
         WHEN 'point_added' THEN new.body ->> 'text'
       END AS said
     ) WHERE said <> '';
   END;
   CREATE TEMP VIEW readable AS SELECT seq, iif(json_valid(body), body, '{}') AS body FROM events;
   DELETE FROM search WHERE rowid IN (
     SELECT min(seq) FROM readable WHERE body ->> 'type' = 'message' AND body ->> 'runId' IN (
       SELECT body ->> 'runId' FROM readable
       WHERE body ->> '$.spec.role' IS NOT NULL OR body ->> '$.spec.group.kind' = 'judge'
     ) AND body ->> 'origin' = 'parent' GROUP BY body ->> 'runId'
   );
   INSERT INTO search (rowid, text) SELECT seq, body ->> 'text' FROM readable WHERE body ->> 'type' = 'point_added';
   DROP VIEW readable;`,
];

/** Opens the database at the current schema. A database that is damaged or too new is reported, and not written to. */
export function openDatabase(home: string): DatabaseSync {
  const path = join(home, 'muster.db');
  let database: DatabaseSync | undefined;
  try {
    requireSound(path);
    database = new DatabaseSync(path, { timeout: 10_000 });
    if (versionOf(database) > MIGRATIONS.length) {
      throw new ProblemError(
        `${path} was written by a newer Muster, and has been left as it is. Update Muster to open it.`,
      );
    }
    // Reading the schema finds a damaged file before the first write would.
    database.prepare('SELECT count(*) FROM sqlite_schema').get();
    if (versionOf(database) === 0) database.exec('PRAGMA auto_vacuum = INCREMENTAL');
    database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON');
    // On macOS a plain sync leaves the bytes in the disk's cache, where a loss of power could tear a checkpoint.
    database.exec('PRAGMA checkpoint_fullfsync = ON');
    if (versionOf(database) < MIGRATIONS.length) migrate(database);
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof ProblemError) throw error;
    throw cannotOpen(path, error);
  }
}

function versionOf(database: DatabaseSync): number {
  return Number(database.prepare('PRAGMA user_version').get()?.['user_version']);
}

function migrate(database: DatabaseSync): void {
  database.exec('BEGIN IMMEDIATE');
  // The version is read again under the lock, because another process may have migrated first.
  for (const migration of MIGRATIONS.slice(versionOf(database))) database.exec(migration);
  database.exec(`PRAGMA user_version = ${MIGRATIONS.length}; COMMIT`);
}
