import { join } from 'node:path';
import type { Change } from '../../../../src-shared/log/changes';
import { type Entry, pathsOf } from '../../../../src-shared/log/record';
import { messageOf } from '../../../../src-shared/problem';
import { newId } from '../../../storage/ids';
import type { Intent } from '../../../tools/tool';
import { stampOf, statOf } from '../../../worktrees/paths';
import { isCache } from '../../../worktrees/snapshots/ignored-kinds';
import { ALWAYS_IGNORED } from '../../../worktrees/snapshots/listing';
import { walk } from '../../../worktrees/walk';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { Journal } from '../journal';
import { type NamedWrite, namedWrites, unaccounted } from './named-writes';

/** Each moved file counts four times: at its old and its new path, both for a rename and for a move into a folder. */
const MOST_MOVED = 8000;
const LOOK_EVERY_MS = 40;
/** Two writes to one file that are further apart than this may come from different writers. */
const ONE_WRITE_MS = 150;

export type Edit = Pick<Entry, 'change' | 'files' | 'command' | 'unproven' | 'reports' | 'branch'>;
/** `older` names the files that were there before, although the first snapshot left them out. */
export type Changes = Pick<Edit, 'change' | 'files' | 'reports'> & { older: string[] };
/** Call this function when the tool call has ended. */
type Finish = () => Promise<Edit>;

/** Records the main agent's changes with one entry per tool call, so edits between calls never count as its own. */
export class EditRecord {
  readonly #journal: Journal;
  #warned = false;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async around<Value>(
    folder: ProjectFolder,
    intent: Intent,
    act: () => Promise<Value>,
    signal: AbortSignal,
  ): Promise<Value> {
    const { turnId } = this.#journal.spending;
    const beginning =
      'command' in intent ? this.#beforeCommand(folder, intent, signal) : beforeWrite(folder, intent.paths);
    const finish = await beginning.catch((error: unknown) => {
      signal.throwIfAborted();
      return this.cannotUndo(error);
    });
    try {
      return await act();
    } finally {
      await finish?.()
        .then(async (edit) => this.enter({ ...edit, branch: await folder.head() }, turnId))
        .catch((error: unknown) => this.cannotUndo(error));
    }
  }

  /** Takes a snapshot that holds the `named` files too. The result tells what has changed since, apart from landings. */
  async watch(
    folder: ProjectFolder,
    named: readonly string[],
    signal = new AbortController().signal,
  ): Promise<() => Promise<Changes>> {
    const after = await folder.beforeCommand(named, signal);
    const known = this.#journal.record.length;
    return async () => {
      const { older, reports, ...seen } = await after();
      const change = await withoutWrites(folder, seen, this.#journal.record.slice(known));
      return { change, files: await folder.files(change), older, reports };
    };
  }

  async #beforeCommand(
    folder: ProjectFolder,
    intent: Extract<Intent, { command: string }>,
    signal: AbortSignal,
  ): Promise<Finish> {
    const { command } = intent;
    const possible = namedWrites(command, folder.dir);
    const named = [...new Set(possible.map(({ path }) => path))];
    const changesSince = await this.watch(folder, await touchedBy(folder.dir, possible), signal);
    const writtenTwice = watchWrites(folder.dir, named);
    return async () => {
      const twice = writtenTwice();
      const { change, files, older, reports } = await changesSince();
      const writes = namedWrites(command, folder.dir, intent.hasSucceeded());
      const sure = writes.filter(({ path, isSure }) => isSure && !twice.has(path));
      const unproven = unaccounted(files, sure, older);
      return { change, files, command, unproven, reports };
    };
  }

  enter(edit: Edit, turnId = this.#journal.spending.turnId): void {
    const { change, files, reports = [] } = edit;
    if (files.length + reports.length === 0) return;
    const entry = { ...edit, id: newId(), kind: 'edit', turnId, runId: null, inProject: true } as const;
    const deleted = pathsOf(files.filter(({ status }) => status === 'deleted'));
    const announcement = { type: 'project_edited', turnId, change, paths: pathsOf(files), deleted } as const;
    this.#journal.appendAll([{ type: 'applied', entries: [entry] }, ...(files.length > 0 ? [announcement] : [])]);
  }

  cannotUndo(error: unknown): null {
    if (!this.#warned)
      this.#journal.warn(null, `Undo will not cover all of the main agent's changes here. ${messageOf(error)}`);
    this.#warned = true;
    return null;
  }
}

async function beforeWrite(folder: ProjectFolder, paths: readonly string[]): Promise<Finish> {
  const base = await folder.record(paths);
  return async () => {
    const change = { base, result: await folder.record(paths) };
    return { change, files: await folder.files(change) };
  };
}

/** Lists the paths that a snapshot must hold before these writes, even if git ignores them. */
export async function touchedBy(dir: string, writes: readonly NamedWrite[]): Promise<string[]> {
  return [...new Set(writes.map(({ path }) => path)), ...(await inMovedFolders(dir, writes))];
}

/** Lists the files in folders that a command moves, at both paths, so that Undo also moves the ignored files back. */
async function inMovedFolders(dir: string, writes: readonly NamedWrite[]): Promise<string[]> {
  const paths: string[] = [];
  for (const { path: to, from } of writes) {
    if (from === undefined || !writes.some(({ path, how }) => how === 'remove' && path === from)) continue;
    for await (const { path, stats } of walk(
      dir,
      from,
      ({ name }) => !isCache(name) && !ALWAYS_IGNORED.includes(name),
    )) {
      if (paths.length > MOST_MOVED) return [];
      if (!stats.isDirectory()) paths.push(path, to + path.slice(from.length));
    }
  }
  return paths;
}

/** Leaves out of a command's change whatever was landed, undone or redone while the command ran. */
async function withoutWrites(
  folder: ProjectFolder,
  { base, result }: Change,
  entries: readonly Entry[],
): Promise<Change> {
  let tree = base;
  for (const { change } of entries.filter(({ inProject }) => inProject)) {
    const merged = await folder.merge(tree, change);
    if (merged.conflicts.length === 0) tree = merged.tree;
  }
  return { base: tree, result };
}

/** Watches files until the returned function is called, which returns those that were written at different times. */
function watchWrites(dir: string, paths: readonly string[]): () => Set<string> {
  const files = paths.map((path) => ({ path, stamp: stampOf(statOf(join(dir, path))), first: Infinity, last: 0 }));
  const look = (): void => {
    for (const file of files) {
      const stats = statOf(join(dir, file.path));
      if (stampOf(stats) === file.stamp) continue;
      const at = Number(stats?.ctimeMs ?? Date.now());
      Object.assign(file, { stamp: stampOf(stats), first: Math.min(file.first, at), last: at });
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS);
  return () => {
    clearInterval(timer);
    look();
    return new Set(files.filter(({ first, last }) => last - first > ONE_WRITE_MS).map(({ path }) => path));
  };
}
