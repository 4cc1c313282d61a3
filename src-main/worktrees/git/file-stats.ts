import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { logSwallowed } from '../../common/diagnostics';
import { removeFileSync, renamePathSync } from '../../common/held-files';
import type { Store, Tracked } from '../store/store';
import type { Tree } from '../worktrees';
import { parseEdits } from './differences';
import { git, NO_USER_CONFIG } from './git';
import type { RepositoryCopy } from './repository';
import { EMPTY_BLOB, indexInfo } from './trees';

/** With a smaller index, of about 500 files, reading them all takes no longer than this would. */
const WORTHWHILE_BYTES = 40_000;

/** A checkout that nobody has changed since its index was written, and the tree in that index. */
export interface Pristine {
  checkout: Tracked;
  tree: Tree;
}

/**
 * The user's index describes the user's files, so a run's first `git status` would read every file of its worktree.
 * This gives the repository an index with the same entries that describes the checkout's files instead.
 */
export async function adoptFileStats(
  store: Store,
  gitDir: string,
  { files, objectFormat }: RepositoryCopy,
  { checkout, tree }: Pristine,
): Promise<void> {
  const isSplit = files.keys().some((name) => name.startsWith('sharedindex.'));
  if ((files.get('index')?.length ?? 0) < WORTHWHILE_BYTES || isSplit || objectFormat !== 'sha1') return;
  const [index, draft] = [join(gitDir, 'index'), join(gitDir, 'index.draft')];
  // Git must not find the files. It would read the newest through the user's filters, outside any sandbox.
  const own = { cwd: gitDir, env: { ...NO_USER_CONFIG, GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } };
  const onDraft = { ...own, env: { ...own.env, GIT_INDEX_FILE: draft } };
  try {
    // The new index could not say that a file is in conflict, is to be passed over, or is only meant to be added.
    if (/(^|\0)[^H]/.test((await git(['ls-files', '-z', '-v'], own)).stdout)) return;
    const on = { root: checkout.root, index };
    const edits = parseEdits((await store.git(['diff-index', '--cached', '-z', tree], { on })).stdout);
    if (edits.some(({ to }) => to?.id === EMPTY_BLOB)) return;
    copyFileSync(checkout.index, draft);
    const removalsFirst = edits.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null));
    if (edits.length > 0)
      await git(['update-index', '-z', '--index-info'], { ...onDraft, input: indexInfo(removalsFirst) });
    // The index remembers the trees of its folders, and git's upkeep fails if the repository lacks one.
    await git(['write-tree', '--missing-ok'], onDraft);
    renamePathSync(draft, index);
  } catch (error) {
    logSwallowed("fitting the user's index to a checkout", error);
    removeFileSync(draft);
  }
}
