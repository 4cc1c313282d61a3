import { existsSync, type BigIntStats } from 'node:fs';
import { join, posix } from 'node:path';
import type { Change } from '../../../src-shared/log/runs';
import { codeOf } from '../../../src-shared/problem';
import { THIS_PLATFORM } from '../../common/platform';
import type { Edit, Version } from '../git/differences';
import { folderAt, renamesOf } from '../git/tree-lookup';
import { editsOf, EXECUTABLE, LINK } from '../git/trees';
import { parentsOf, prober, type GitPath } from '../paths';
import type { Notes, FileState } from '../snapshots/notes';
import type { Store } from '../store/store';
import type { MergedInSteps } from '../worktrees';
import type { Target } from './targets';

const UMASK = process.umask();
const MOST_STATES = 12;
/** Wrongly taking a new file for a renamed private one does less harm than the opposite, so the threshold is low. */
const PERCENT_ALIKE = 20;

/** Returns the permissions that a new file of this git mode gets, or a new folder if no mode is given. */
export function usualBits(mode: string = EXECUTABLE): number {
  return (mode === EXECUTABLE ? 0o777 : 0o666) & ~UMASK;
}

/** Bits that forbid others to read are never usual, since the process that restores them may have another umask. */
export function isUsual(bits: number, mode?: string): boolean {
  return THIS_PLATFORM === 'win32' || (bits === usualBits(mode) && (bits & 0o044) === 0o044);
}

/** Rethrows an error, unless it means that a drive keeps no permissions or owners, or will not change an owner. */
export function unlessUnsupported(error: unknown): void {
  if (!['EPERM', 'ENOSYS', 'ENOTSUP', 'EINVAL'].includes(codeOf(error) ?? '')) throw error;
}

export function fileBits(stats: BigIntStats | undefined): number | undefined {
  return stats?.isFile() ? Number(stats.mode) & 0o777 : undefined;
}

/** Notes a file's states, oldest first, unless the file has only ever had the same, usual permissions. */
export function noteFile(notes: Notes, path: GitPath, states: readonly FileState[]): void {
  const history = [...(notes.get(path).history ?? [])];
  const isPlain = states.every(({ bits, mode }) => isUsual(bits, mode) && mode === states[0]?.mode);
  if (history.length === 0 && isPlain) return;
  for (const { mode, id, bits } of states) {
    const last = history.at(-1);
    if (last?.id !== id || last.mode !== mode || last.bits !== bits) history.push({ mode, id, bits });
  }
  notes.update(path, { history: history.slice(-MOST_STATES) });
}

function withMode({ bits, mode }: FileState, to: Version): number {
  if (mode === to.mode) return bits;
  return to.mode === EXECUTABLE ? bits | ((bits & 0o444) >> 2) : bits & 0o666;
}

/** A replaced file keeps its permissions, unless its history shows others for a change between these two states. */
function whenReplaced(history: readonly FileState[], now: FileState, to: Version, isUndo: boolean): number {
  const steps = history.slice(1).flatMap((after, at) => [
    { start: history[at], end: after },
    { start: after, end: history[at] },
  ]);
  const known = steps.findLast(
    ({ start, end }) =>
      start?.bits === now.bits &&
      start.mode === now.mode &&
      end?.mode === to.mode &&
      (now.mode !== to.mode || (start.id === now.id && end.id === to.id)),
  )?.end;
  if (!known) return withMode(now, to);
  // Only an undo may give back a right to read or write. Any other change could be reversing what the user did.
  return isUndo ? known.bits : known.bits & (now.bits | 0o111);
}

/** An added file gets the permissions that it had when it last existed, or those that it has under its old name. */
function whenAdded(store: Store, notes: Notes, path: GitPath, to: Version, renamed?: FileState): number | undefined {
  const { history = [] } = notes.get(path);
  const same = history.findLast(({ id, mode }) => id === to.id && mode === to.mode);
  if (renamed) return withMode(renamed, to) & (same?.bits ?? 0o777);
  if (same) return same.bits;
  const last = history.at(-1);
  // A store from an older release records only which deleted files were private, each by an empty file.
  const wasPrivate = existsSync(join(store.dir, 'private', to.id));
  const most = last ? withMode(last, to) | 0o700 : wasPrivate ? 0o700 : notes.ceiling;
  return most === 0o777 ? undefined : usualBits(to.mode) & most;
}

/** Maps each renamed file to its old name. A rewritten file is paired by its name, or by its folder and extension. */
async function oldNames(store: Store, change: Change, edits: readonly Edit[]): Promise<Map<GitPath, GitPath>> {
  const renames = await renamesOf(store, change, PERCENT_ALIKE);
  const kindOf = (path: GitPath): string => `${posix.dirname(path)}/*${posix.extname(path)}`;
  for (const likeness of [(path: GitPath) => posix.basename(path), kindOf]) {
    const paired = new Set([...renames].flat());
    const rest = edits.filter(({ path, from, to }) => !(from && to) && !paired.has(path));
    for (const alike of Map.groupBy(rest, ({ path }) => likeness(path)).values()) {
      const [added, deleted] = [alike.find(({ to }) => to), alike.find(({ from }) => from)];
      if (alike.length === 2 && added && deleted) renames.set(added.path, deleted.path);
    }
  }
  return renames;
}

/** A file may be renamed by several steps in turn, and one step's new files may hide another step's rename. */
async function oldNamesInSteps(store: Store, change: MergedInSteps): Promise<Map<GitPath, GitPath>> {
  const renames: [GitPath, GitPath][] = [];
  for (const each of change.steps.length > 1 ? [...change.steps, change] : [change]) {
    const edits = await editsOf(store, each);
    if (edits.some(({ to }) => !to)) renames.push(...(await oldNames(store, each, edits)));
  }
  return new Map(renames);
}

/** Notes that each new folder which replaces a removed folder is to get that folder's permissions. */
async function passOnFolders(
  { store, notes, root }: PermissionContext,
  change: Change,
  renames: ReadonlyMap<GitPath, GitPath>,
): Promise<void> {
  const probe = prober(root);
  const inherited = new Map<GitPath, number>();
  for (const [path, oldName] of renames) {
    const sources = parentsOf(oldName);
    for (const folder of parentsOf(path).reverse()) {
      const source = sources.pop();
      const bits = source && notes.get(source).bits;
      if (bits && !probe(folder) && !(await folderAt(store, change.result, source)))
        inherited.set(folder, bits & (inherited.get(folder) ?? 0o7777));
    }
  }
  for (const [folder, bits] of inherited) notes.update(folder, { bits });
}

interface PermissionContext {
  store: Store;
  notes: Notes;
  root: string;
}

/**
 * Returns the permissions of each file to be written, where they differ from a new file's, and notes what an undo will
 * need. Given the `change` that the targets make up, permissions follow renamed files and folders.
 */
export async function planPermissions(
  context: PermissionContext,
  targets: readonly Target[],
  { change, isUndo }: { change?: MergedInSteps; isUndo: boolean },
): Promise<Map<GitPath, number>> {
  const { store, notes } = context;
  const present = new Map<GitPath, FileState>();
  for (const { path, from, stats } of targets) {
    const bits = fileBits(stats);
    if (from && bits !== undefined) present.set(path, { ...from, bits });
  }
  const unusual = new Map([...present].filter(([, { bits, mode }]) => !isUsual(bits, mode)));
  const leaving = targets.filter(({ to }) => !to).map(({ path }) => path);
  const mayPassOn =
    targets.some(({ from }) => !from) &&
    leaving.some((path) => unusual.has(path) || parentsOf(path).some((folder) => notes.get(folder).bits));
  const renames = change && mayPassOn ? await oldNamesInSteps(store, change) : new Map<GitPath, GitPath>();
  if (change) await passOnFolders(context, change, renames);
  const movedOver = new Map(leaving.flatMap((path) => unusual.get(path) ?? []).map(({ id, bits }) => [id, bits]));

  const plan = new Map<GitPath, number>();
  for (const { path, to } of targets) {
    const now = present.get(path);
    const states = now ? [now] : [];
    if (to && to.mode !== LINK) {
      const bits = now
        ? whenReplaced(notes.get(path).history ?? [], now, to, isUndo) & ((movedOver.get(to.id) ?? 0o777) | 0o700)
        : whenAdded(store, notes, path, to, unusual.get(renames.get(path) ?? ''));
      if (bits !== undefined) plan.set(path, bits);
      notes.written.set(path, to);
      states.push({ ...to, bits: bits ?? usualBits(to.mode) });
    }
    noteFile(notes, path, states);
  }
  return plan;
}
