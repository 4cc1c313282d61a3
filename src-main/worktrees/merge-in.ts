import type { Change } from '../../src-shared/runs';
import { listSome } from '../../src-shared/text';
import type { Edit } from './differences';
import { regenerateCommand } from './lock-files';
import { merge, type Merged } from './merge';
import { shown, type GitPath, type Place } from './paths';
import type { Store } from './store';
import { editsOf, graft } from './trees';
import type { LandOptions, Tree } from './worktrees';

interface At {
  store: Store;
  place: Place;
}
type MergeOptions = Pick<LandOptions, 'side' | 'regenerate'>;

/** Merges a run's change into a folder's tree. `detail` describes the conflicts, to the user and the author alike. */
export async function mergeIn(
  at: At,
  onto: Tree,
  change: Change,
  options: MergeOptions,
): Promise<Merged & { detail: string; advice: string }> {
  const merged = await mergeWithLockFiles(at, onto, change, options);
  const names = merged.conflicts.map((path) => shown(at.place, path));
  const advice = 'Where both sides changed the same lines, the file has conflict markers. Leave none.';
  return { ...merged, advice, detail: `${listSome(names)}: ${whyConflict(merged.conflicts)}` };
}

/** Lock files that both sides changed are rebuilt from the folder's version: one merged by line can be wrong unnoticed. */
async function mergeWithLockFiles(
  { store, place }: At,
  onto: Tree,
  change: Change,
  options: MergeOptions,
): Promise<Merged> {
  const { side } = options;
  const isLockFile = ({ path, to }: Edit): boolean => to !== null && regenerateCommand(path) !== null;
  const theirs = options.regenerate ? (await editsOf(store, change)).filter(isLockFile) : [];
  const ours = theirs.length > 0 ? (await editsOf(store, { base: change.base, result: onto })).filter(isLockFile) : [];
  const lockFiles = theirs
    .filter((edit) => ours.some(({ path, to }) => path === edit.path && to?.id !== edit.to?.id))
    .map(({ path }) => path);
  const result = await graft(store, change.result, change.base, lockFiles);
  const merged = await merge(store, onto, { base: change.base, result }, side);
  if (lockFiles.length === 0) return merged;
  const names = lockFiles.map((path) => shown(place, path));
  const rebuilt = merged.conflicts.length === 0 && (await options.regenerate?.(merged.tree, names));
  // Whatever else the package manager wrote is no part of the change.
  const donor = rebuilt || (side && (side === 'ours' ? onto : change.result));
  if (donor) return { tree: await graft(store, merged.tree, donor, lockFiles), conflicts: [] };
  return { tree: merged.tree, conflicts: [...merged.conflicts, ...lockFiles] };
}

function whyConflict(paths: readonly GitPath[]): string {
  const commands = new Set(paths.flatMap((path) => regenerateCommand(path) ?? []));
  const advice =
    commands.size > 0 ? ` Rebuild a lock file with \`${[...commands].join('` or `')}\`, never by hand.` : '';
  return `changed both in the folder and by this work.${advice}`;
}
