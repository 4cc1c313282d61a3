import type { Edit } from '../git/differences';
import { editTree, type FileEdit } from '../git/tree-edits';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

function plainEdit({ path, from, to }: Edit): FileEdit {
  return { path, fits: (present) => present?.id === from?.id && present?.mode === from?.mode, make: () => to };
}

/** Makes edits that need no merge. Returns null if a file is not as its edit found it, or if the edits clash. */
export function withPlainEdits(store: Store, tree: Tree, edits: readonly Edit[]): Promise<Tree | null> {
  return editTree(store, tree, edits.map(plainEdit));
}
