import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../common/parse-json';
import { within } from '../../common/within';
import { syncToDisk, writeWholeSynced } from '../files';
import { statOf, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';

const MOST_PATHS = 20_000;

/** A version of a file, with the permissions that it was seen to have. */
const fileStateSchema = z.object({ mode: z.string(), id: z.string(), bits: z.number() });
export type FileState = z.infer<typeof fileStateSchema>;

const noteSchema = z.object({
  /** The latest states, oldest first, of a file whose permissions are or were unusual. */
  history: z.array(fileStateSchema).optional(),
  /** A folder's permissions, if they are unusual. */
  bits: z.number().optional(),
  /** Whether a folder was empty when it was last seen. A folder that has this at all was empty once, and is never pruned. */
  isEmpty: z.boolean().optional(),
  /** An empty folder that vanished along with a file, or gave way to one, comes and goes with that file. */
  tie: z.object({ path: z.string(), isWithFile: z.boolean() }).optional(),
});
export type Note = z.infer<typeof noteSchema>;
const lineSchema = z.tuple([z.string(), noteSchema]);

/** No path has this name. Its note holds the strictest permissions of the notes that were dropped for lack of room. */
const DROPPED = '';

function bitsOf(note: Note): number {
  return (note.history?.at(-1)?.bits ?? note.bits ?? 0o777) | 0o700;
}

/**
 * What git's trees cannot hold about a project's files and folders. It is a log with a line for each change of a note,
 * so that saving costs nothing for the notes that did not change. A line that a crash has torn is passed over.
 */
export class Notes {
  /** What this process has written since its last snapshot, which that snapshot's index does not know. */
  readonly written = new Map<GitPath, Omit<FileState, 'bits'>>();
  readonly #file: string | undefined;
  readonly #most: number;
  #notes = new Map<GitPath, Note>();
  #unsaved: string[] = [];
  #lines = 0;
  /** The log's identity and length as this process left it. */
  #known = { ino: 0n, size: 0n };

  constructor(file?: string, most = MOST_PATHS) {
    this.#file = file;
    this.#most = most;
  }

  get(path: GitPath): Note {
    return this.#notes.get(path) ?? {};
  }

  all(): [GitPath, Note][] {
    return [...this.#notes].filter(([path]) => path !== DROPPED);
  }

  /** The widest permissions that a path with no note may get, since its note may have been dropped. */
  get ceiling(): number {
    const bits = bitsOf(this.get(DROPPED));
    return bits | ((bits & 0o444) >> 2);
  }

  update(path: GitPath, changes: Note): void {
    const before = this.get(path);
    const { history, bits, isEmpty, tie } = { ...before, ...changes };
    const note = { history, bits, isEmpty, tie };
    if (JSON.stringify(note) === JSON.stringify(before)) return;
    this.#put(path, note);
    this.#unsaved.push(`\n${JSON.stringify([path, note])}`);
  }

  /** Reads the log again if another process has written to it. */
  refresh(): this {
    const stats = this.#file ? statOf(this.#file) : undefined;
    if (!this.#file || !stats || (stats.ino === this.#known.ino && stats.size === this.#known.size)) return this;
    const lines = [...readFileSync(this.#file, 'utf8').split('\n'), ...this.#unsaved];
    this.#notes = new Map();
    for (const line of lines) {
      const { data } = lineSchema.safeParse(parseJson(line));
      if (data) this.#put(...data);
    }
    this.#lines = lines.length;
    this.#known = stats;
    return this;
  }

  async save(): Promise<void> {
    if (!this.#file || this.#unsaved.length === 0) return;
    this.refresh();
    const lines = this.#unsaved.splice(0);
    mkdirSync(dirname(this.#file), { recursive: true });
    this.#lines += lines.length;
    if (this.#notes.size > this.#most || this.#lines > 2 * this.#notes.size + 1000) return this.#rewrite(this.#file);
    const text = lines.join('');
    appendFileSync(this.#file, text);
    this.#known = { ino: statOf(this.#file)?.ino ?? 0n, size: this.#known.size + BigInt(Buffer.byteLength(text)) };
    await syncToDisk(this.#file, 'file');
  }

  #put(path: GitPath, note: Note): void {
    this.#notes.delete(path);
    if (Object.values(note).some((value) => value !== undefined)) this.#notes.set(path, note);
  }

  /** Writes the log anew. If there are too many notes, the oldest go first, and those of private files go last. */
  async #rewrite(file: string): Promise<void> {
    const isPrivate = (note: Note): number => Number((bitsOf(note) & 0o044) !== 0o044);
    const excess = this.#notes.size > this.#most ? this.#notes.size - Math.floor(this.#most * 0.9) : 0;
    const dropped = this.all().sort((a, b) => isPrivate(a[1]) - isPrivate(b[1]));
    for (const [path, note] of dropped.slice(0, excess)) {
      this.#notes.delete(path);
      if (isPrivate(note)) this.#put(DROPPED, { bits: bitsOf(this.get(DROPPED)) & bitsOf(note) });
    }
    this.#lines = this.#notes.size;
    await writeWholeSynced(file, [...this.#notes].map((line) => JSON.stringify(line)).join('\n'));
  }
}

const byStore = new WeakMap<Store, Notes>();

/** A worktree has the project's paths but not its permissions, so what is noted of one is not kept. */
export function notesOf(store: Store, { root }: Layout): Notes {
  if (within(store.home.worktrees, root) !== null) return new Notes();
  const notes = byStore.get(store) ?? new Notes(join(store.dir, 'private', 'notes'));
  byStore.set(store, notes);
  return notes.refresh();
}
