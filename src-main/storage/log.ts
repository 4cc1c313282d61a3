import { open } from 'node:fs/promises';
import type { DatabaseSync, SQLInputValue, SQLOutputValue, StatementSync } from 'node:sqlite';
import { z } from 'zod';
import { type ConversationEntry, type SearchHit, STATUSES } from '../../src-shared/conversations';
import { type EventBody, eventBodySchema, type LogEvent } from '../../src-shared/log/events';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { modeSchema } from '../../src-shared/settings/settings';
import { batched } from '../common/batched';
import { openDatabase } from './database';
import { newId } from './ids';
import { scrub } from './scrub';
import { excerptOf, searchQuery, wordsOf } from './search';
import { closeUntouched, isDamage, keepingNote, noteDamaged, noteSound } from './soundness';

const branchSchema = z.object({ name: z.string(), dir: z.string() });
const conversationRow = z.object({
  id: z.string(),
  title: z.string(),
  project: z.string(),
  scratch: z.number().transform(Boolean),
  branch: z
    .string()
    .transform((text) => branchSchema.parse(JSON.parse(text)))
    .nullable(),
  // A value from a newer release must not hide every conversation. Recovery corrects a status that reads as `busy`.
  mode: modeSchema.catch('read-only'),
  model: z.string().nullable(),
  status: z.enum(STATUSES).catch('busy'),
  planFirst: z.number().transform(Boolean),
  pinned: z.number().transform(Boolean),
  archived: z.number().transform(Boolean),
  updatedAt: z.number(),
});
const hitRow = z.object({
  conversationId: z.string(),
  seq: z.number(),
  runId: z.string().nullable(),
  text: z.string(),
});
const COLUMNS = [
  ...(['title', 'project', 'scratch', 'branch', 'mode', 'model', 'status', 'pinned', 'archived'] as const).map(
    (key) => [key, key] as const,
  ),
  ['planFirst', 'plan_first'] as const,
  ['updatedAt', 'updated_at'] as const,
];
const rawEventRow = z.object({
  seq: z.number(),
  body: z.string(),
  runId: z.coerce.string(),
  isWhole: z.number().transform(Boolean),
});
const CONVERSATIONS = 'SELECT *, plan_first AS planFirst, updated_at AS updatedAt FROM conversations';

/** Stores conversations, their events and their long outputs. Several processes can have the log open at once. */
export class Log implements Disposable {
  readonly #database: DatabaseSync;
  readonly #path: string;
  readonly #statements = new Map<string, StatementSync>();
  /** Once SQLite has met a damaged page, nothing more is written. */
  #damage: ProblemError | undefined;

  constructor(home: string) {
    this.#database = openDatabase(home);
    this.#path = String(this.#database.location());
    noteSound(this.#path);
  }

  /** Returns all conversations, the latest first. */
  conversations(): ConversationEntry[] {
    return z.array(conversationRow).parse(this.#read(`${CONVERSATIONS} ORDER BY updated_at DESC, rowid DESC`));
  }

  conversation(id: string): ConversationEntry | null {
    const [row] = this.#read(`${CONVERSATIONS} WHERE id = ?`, id);
    return row ? conversationRow.parse(row) : null;
  }

  addConversation(entry: ConversationEntry): void {
    const columns = COLUMNS.map(([, column]) => column).join(', ');
    const values = COLUMNS.map(([key]) => storedValue(entry[key]));
    this.#write(`INSERT INTO conversations (id, ${columns}) VALUES (?${', ?'.repeat(values.length)})`, [
      entry.id,
      ...values,
    ]);
  }

  /** Writes only what is given, so that a rename in the window and a `muster run` do not undo each other. */
  updateConversation(id: string, changes: Partial<Omit<ConversationEntry, 'id'>>): void {
    const given = COLUMNS.flatMap(([key, column]) =>
      changes[key] === undefined ? [] : [{ column, value: changes[key] }],
    );
    if (given.length === 0) return;
    const values = given.map(({ value }) => storedValue(value));
    const assignments = given.map(({ column }) => `${column} = ?`).join(', ');
    this.#write(`UPDATE conversations SET ${assignments} WHERE id = ?`, [...values, id]);
  }

  deleteConversation(id: string): void {
    this.#write('DELETE FROM conversations WHERE id = ?', [id]);
  }

  /** Removes from the file what deleted conversations have left in it. Returns false if some of that must wait. */
  async scrub(mayBlock: boolean): Promise<boolean> {
    if (this.#damage) return false;
    using _note = keepingNote(this.#path);
    return await scrub(this.#database, mayBlock).catch((error: unknown) => {
      throw this.#named(error);
    });
  }

  /** Waits until all that has been logged is on the disk. Callers that come together share the work. */
  readonly sync = batched(async () => {
    if (!this.#database.isOpen) return;
    // SQLite holds no lock on its write-ahead log that closing this handle could drop.
    await using file = await open(`${this.#path}-wal`, 'r+');
    await file.datasync();
  });

  /** Returns one hit for each conversation that matches, the latest conversation first. */
  search(query: string): SearchHit[] {
    const words = wordsOf(query);
    const [first] = words;
    if (first === undefined) return [];
    const { sql, values } = searchQuery(words);
    const rows = z.array(hitRow).parse(this.#read(sql, ...values));
    const hits = new Map(
      rows.map(({ text, ...hit }) => [hit.conversationId, { ...hit, excerpt: excerptOf(text, first) }]),
    );
    return this.conversations().flatMap(({ id, title }): SearchHit | [] => {
      const inTitle = words.every((word) => title.toLowerCase().includes(word.toLowerCase()));
      return hits.get(id) ?? (inTitle ? { conversationId: id, seq: null, runId: null, excerpt: '' } : []);
    });
  }

  append(conversationId: string, body: EventBody): LogEvent {
    const at = Date.now();
    const sql = 'INSERT INTO events (conversation_id, at, body) VALUES (?, ?, ?)';
    return { ...body, seq: this.#write(sql, [conversationId, at, JSON.stringify(body)]), at };
  }

  /** Stores all of the events or none. */
  appendAll(conversationId: string, bodies: readonly EventBody[]): LogEvent[] {
    this.#write('BEGIN IMMEDIATE', []);
    try {
      const events = bodies.map((body) => this.append(conversationId, body));
      this.#write('COMMIT', []);
      return events;
    } finally {
      if (this.#database.isTransaction) this.#write('ROLLBACK', []);
    }
  }

  /** Returns the events whose `seq` is above `after`: all of them, unless there is a `limit`. */
  events(conversationId: string, after: number, limit = -1): LogEvent[] {
    const sql = 'SELECT seq, at, body FROM events WHERE conversation_id = ? AND seq > ? ORDER BY seq LIMIT ?';
    const rows = this.#read(sql, conversationId, after, limit);
    return rows.map(({ seq, at, body }) => ({
      ...readEvent(Number(seq), String(body)),
      seq: Number(seq),
      at: Number(at),
    }));
  }

  /** Returns events as they are stored, whether or not this release can read them. */
  rawEvents(conversationId: string, after: number, limit: number): z.infer<typeof rawEventRow>[] {
    const sql = `SELECT seq, body, json_valid(body) AS isWhole, iif(json_valid(body), body ->> 'runId', NULL) AS runId
                 FROM events
                 WHERE conversation_id = ? AND seq > ? ORDER BY seq LIMIT ?`;
    return z.array(rawEventRow).parse(this.#read(sql, conversationId, after, limit));
  }

  hasEvents(conversationId: string): boolean {
    return this.#read('SELECT 1 FROM events WHERE conversation_id = ? LIMIT 1', conversationId).length > 0;
  }

  /** Finds a run's conversation for the command line, which has only the run's id. This may read the whole log. */
  conversationOfRun(runId: string): string | null {
    const sql = "SELECT conversation_id FROM events WHERE iif(json_valid(body), body ->> 'runId', NULL) = ? LIMIT 1";
    const [row] = this.#read(sql, runId);
    return row ? String(row['conversation_id']) : null;
  }

  /** Returns the conversations in which a run has ever had its own `.git` saved. */
  conversationsWithRepositories(): Set<string> {
    const sql = `SELECT DISTINCT conversation_id FROM events WHERE instr(body, '"repository":{"tree":')`;
    return new Set(this.#read(sql).map((row) => String(row['conversation_id'])));
  }

  saveOutput(conversationId: string, runId: string | null, text: string): string {
    const id = newId();
    this.#write('INSERT INTO outputs VALUES (?, ?, ?, ?)', [id, conversationId, runId, text]);
    return id;
  }

  output(conversationId: string, id: string): { runId: string | null; text: string } | null {
    const [row] = this.#read(
      'SELECT run_id, text FROM outputs WHERE conversation_id = ? AND id = ?',
      conversationId,
      id,
    );
    return row ? { runId: row['run_id'] === null ? null : String(row['run_id']), text: String(row['text']) } : null;
  }

  /** Returns a number that changes whenever another process has written. */
  outsideVersion(): number {
    return Number(this.#read('PRAGMA data_version')[0]?.['data_version']);
  }

  [Symbol.dispose](): void {
    if (this.#damage) return closeUntouched(this.#database, this.#path);
    using _note = keepingNote(this.#path);
    this.#database.close();
  }

  /** Keeps each statement, because compiling an insert with its triggers takes longer than running it. */
  #prepared(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #write(sql: string, values: SQLInputValue[]): number {
    if (this.#damage && sql !== 'ROLLBACK') throw this.#damage;
    // Any write may make SQLite move its write-ahead log into the file.
    using _note = keepingNote(this.#path);
    try {
      return Number(this.#prepared(sql).run(...values).lastInsertRowid);
    } catch (error) {
      if (isDamage(error)) throw this.#named(error);
      throw new ProblemError(
        `The conversation could not be saved (${messageOf(error)}). Check that the disk has room.`,
      );
    }
  }

  /** Turns an error about a damaged page into a problem that names the file, and leaves other errors as they are. */
  #named(error: unknown): unknown {
    if (!isDamage(error)) return error;
    noteDamaged(this.#path);
    return (this.#damage ??= new ProblemError(
      `${this.#path} is damaged (${messageOf(error)}), so nothing more is written to it. Quit Muster, then restore it from a backup, or move it away to start afresh.`,
    ));
  }

  #read(sql: string, ...values: SQLInputValue[]): Record<string, SQLOutputValue>[] {
    try {
      return this.#prepared(sql).all(...values);
    } catch (error) {
      throw this.#named(error);
    }
  }
}

function storedValue(value: ConversationEntry[keyof ConversationEntry]): SQLInputValue {
  if (typeof value === 'boolean' || value === undefined) return Number(value ?? false);
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/** An event that cannot be read is left as it is in the database, and a warning stands in for it. */
function readEvent(seq: number, body: string): EventBody {
  try {
    return eventBodySchema.parse(JSON.parse(body));
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'is damaged' : 'is damaged or from a newer Muster';
    const message = `Event ${seq} of this conversation ${cause}, so it is left out. The rest is shown, and its work is kept. Update Muster or restore muster.db from a backup to see it all, or delete the conversation.`;
    return { type: 'warning', runId: null, problem: { message }, unreadable: true };
  }
}
