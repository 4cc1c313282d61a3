import type { FilePreview } from '../../../src-shared/log/record';
import type { Change } from '../../../src-shared/log/runs';
import { readBlob } from '../git/blobs';
import { type Edit, isSameVersion, parseVersions, type Version } from '../git/differences';
import { editsOf, LINK, withEdits } from '../git/trees';
import { parentsOf, shown, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { Reversal, Tree } from '../worktrees';
import { restorePaths } from './folder-moves';
import { mergeLines } from './merge';
import { fileMovesOf } from './moves';
import { mergeTouching } from './touching-edits';

/** A file counts as renamed only if it is nearly the same, so that a merely similar file is never edited. */
const PERCENT_ALIKE = 90;

interface At {
  store: Store;
  layout: Layout;
}
type Files = Map<GitPath, Version>;

/** What became of one of the reversal's files. `at` is the file's current path, which differs if it was renamed. */
interface Trace {
  at: GitPath;
  isGone: boolean;
  /** Whether an edit that was to be taken out was already missing from the file. */
  isAbsent: boolean;
  overlaps: boolean;
}

async function listFiles(store: Store, tree: Tree): Promise<Files> {
  return parseVersions((await store.git(['ls-tree', '-r', '-z', tree])).stdout);
}

/** Returns the version that a file has once an edit is taken out of it, or undefined if later edits overlap. */
async function without(store: Store, { from, to }: Edit, now: Version | null): Promise<Version | null | undefined> {
  if (isSameVersion(now, to) || isSameVersion(now, from)) return from;
  // On a drive that keeps no permissions, a file that was added reads as executable afterwards.
  if (!from && now?.id === to?.id) return null;
  if (!now || !from || !to || [now, from, to].some(({ mode }) => mode === LINK)) return undefined;
  const mode = now.mode === to.mode ? from.mode : now.mode;
  if (now.id === to.id) return { mode, id: from.id };
  if (from.id === to.id) return { mode, id: now.id };
  const read = ({ id }: Version): Promise<Buffer> => readBlob(store, id);
  const contents = await Promise.all([read(to), read(now), read(from)]);
  const merged = (await mergeLines(store, ...contents)) ?? mergeTouching(...contents);
  return merged ? { mode, id: await store.writeObject('blob', merged) } : undefined;
}

/** Finds the renamed files whose mode has changed since. Returns those modes by old path, so an undo can keep them. */
async function laterModes(
  store: Store,
  change: Change,
  edits: readonly Edit[],
  files: Files,
): Promise<Map<GitPath, string>> {
  const modes = new Map<GitPath, string>();
  for (const { path, from, to } of edits) {
    const mode = files.get(path)?.mode;
    if (!from && to && mode && mode !== to.mode && ![mode, to.mode].includes(LINK)) modes.set(path, mode);
  }
  const moves = modes.size > 0 ? [...(await fileMovesOf(store, change, PERCENT_ALIKE))] : [];
  return new Map(
    moves.flatMap(([before, after]) => {
      const mode = modes.get(after);
      return mode ? [[before, mode] as const] : [];
    }),
  );
}

/** Takes the edits out of `files`. Where later edits overlap, the file is put back whole, and its trace says so. */
async function takeOut(
  { store, layout }: At,
  onto: Tree,
  files: Files,
  reversal: Reversal,
): Promise<Map<GitPath, Trace>> {
  const traces = new Map<GitPath, Trace>();
  for (const { change, paths, followsRenames } of reversal.reverses) {
    const wanted = new Set(paths);
    let renamed: Map<GitPath, GitPath> | undefined;
    const restoreAt = followsRenames ? await restorePaths(store, change, onto, files.keys()) : undefined;
    const edits = await editsOf(store, change);
    const modes = await laterModes(store, change, edits, files);
    for (const edit of edits) {
      const { path, from, to } = edit;
      if (!wanted.has(shown(layout, path))) continue;
      const trace = traces.get(path) ?? {
        at: restoreAt?.get(path) ?? path,
        isGone: false,
        isAbsent: false,
        overlaps: false,
      };
      traces.set(path, trace);
      if (to && followsRenames && !files.has(trace.at)) {
        renamed ??= await fileMovesOf(store, { base: change.result, result: onto }, PERCENT_ALIKE);
        trace.at = renamed.get(path) ?? trace.at;
      }
      const now = files.get(trace.at) ?? null;
      trace.isGone = !now && from !== null && to !== null;
      if (trace.isGone) continue;
      const version = await without(store, edit, now);
      // A file that the user has given a name of their own is no longer only the agent's to remove.
      if (version === undefined || (!from && now && trace.at !== path)) trace.overlaps = true;
      const left = version ?? from;
      trace.isAbsent ||= isSameVersion(left, now);
      if (left) files.set(trace.at, { ...left, mode: modes.get(path) ?? left.mode });
      else files.delete(trace.at);
    }
  }
  return traces;
}

/** Returns the files that cannot be restored, because a folder now has their path, or a file has a parent's path. */
function blockedBy(files: Files, added: readonly GitPath[]): Set<GitPath> {
  if (added.length === 0) return new Set();
  const folders = new Set(files.keys().flatMap(parentsOf));
  return new Set(added.filter((path) => folders.has(path) || parentsOf(path).some((parent) => files.has(parent))));
}

/** Reverses earlier changes in a tree. `conflicts` are the files that are blocked or would lose edits unasked. */
export async function reverse(
  at: At,
  onto: Tree,
  reversal: Reversal,
): Promise<{ tree: Tree; conflicts: GitPath[]; files: FilePreview[] }> {
  const before = await listFiles(at.store, onto);
  const after = new Map(before);
  const traces = await takeOut(at, onto, after, reversal);
  const changed = [...traces.values()]
    .map((trace) => trace.at)
    .filter((path) => !isSameVersion(before.get(path), after.get(path)));
  const blocked = blockedBy(
    after,
    changed.filter((path) => !before.has(path)),
  );
  const edits = changed.filter((path) => !blocked.has(path)).map((path) => ({ path, to: after.get(path) ?? null }));
  const restore = new Set(reversal.restore);
  const conflicts: GitPath[] = [];
  const files: FilePreview[] = [];
  for (const [key, trace] of traces) {
    const path = shown(at.layout, key);
    const isBlocked = blocked.has(trace.at);
    const [was, is] = [before.get(trace.at), after.get(trace.at)];
    const untouched = trace.isGone ? 'gone' : trace.isAbsent ? 'absent' : 'same';
    const touched = trace.overlaps || isBlocked ? 'overlap' : is ? 'changes' : 'removes';
    const outcome = isSameVersion(was, is) ? untouched : touched;
    if (isBlocked || (outcome === 'overlap' && !restore.has(path))) conflicts.push(key);
    files.push({ path, outcome });
  }
  // Removals go first, so that a file can take the place of a folder.
  const ordered = edits.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null));
  return { tree: await withEdits(at.store, onto, ordered), conflicts, files };
}
