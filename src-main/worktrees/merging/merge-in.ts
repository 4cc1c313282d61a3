import type { Change } from '../../../src-shared/log/runs';
import { randomName } from '../files';
import { withEdits } from '../git/trees';
import type { Layout } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { describeConflicts } from './conflict-wording';
import { mergeWithLockFiles, type MergeInOptions } from './lock-merge';
import type { Merged } from './merge';

/**
 * Merges a run's change into a folder's tree. `detail` describes the conflicts, to the user and the author alike.
 * `advice` tells the author what the tree holds for each, and how to settle it.
 */
export async function mergeIn(
  at: { store: Store; layout: Layout },
  onto: Tree,
  change: Change,
  options: MergeInOptions,
): Promise<Merged & { detail: string; advice: string }> {
  const merged = await mergeWithLockFiles(at, onto, change, options);
  // The tree has only the folder's version of a file that can hold no markers, and the author needs its own too.
  const suffix = `~muster-spare-${randomName()}`;
  const spares = merged.kinds.flatMap((conflict) =>
    conflict.kind === 'binary' || conflict.kind === 'link' ? { path: conflict.path + suffix, to: conflict.theirs } : [],
  );
  const tree = await withEdits(at.store, merged.tree, spares);
  return { ...merged, tree, ...describeConflicts(at.layout, merged.kinds, suffix) };
}
