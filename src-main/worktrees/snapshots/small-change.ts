import { readFileSync } from 'node:fs';
import { editTree, type FileEdit } from '../git/tree-edits';
import { EXECUTABLE } from '../git/trees';
import { isWhiteout } from '../overlays/layers';
import { onDisk, prober, type GitPath } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

const SMALL = { files: 16, bytes: 256 * 1024 };
const FILE = '100644';
/** Git has rules of its own for names that some file system could take for `.git`, or would spell another way. */
const UNUSUAL_NAME = /(^|\/)(\.git|git~)|[^ -~]|[\\:]/i;

/** A plain file as it is on disk, or null for one that is gone. */
type Found = { mode: string; content: Buffer } | null;

/** An edit that would change a file's mode does not fit. */
function editOf(store: Store, path: GitPath, found: Found): FileEdit {
  return {
    path,
    fits: (before) => (found ? found.mode === (before?.mode ?? FILE) : before !== undefined),
    make: async () => found && { mode: found.mode, id: await store.writeObject('blob', found.content) },
  };
}

function readPlainFiles(store: Store, root: string, paths: readonly GitPath[]): [GitPath, Found][] | null {
  const probe = prober(root);
  const files: [GitPath, Found][] = [];
  let bytes = 0;
  for (const path of paths) {
    const there = probe(path);
    const stats = isWhiteout(there) ? undefined : there;
    bytes += Number(stats?.size ?? 0);
    if (UNUSUAL_NAME.test(path) || bytes > SMALL.bytes || stats?.isFile() === false) return null;
    try {
      const mode = stats && store.hasModes && (stats.mode & 0o100n) !== 0n ? EXECUTABLE : FILE;
      files.push([path, stats ? { mode, content: readFileSync(onDisk(root, path)) } : null]);
    } catch {
      // Git deals with a file that has just gone or cannot be read.
      return null;
    }
  }
  return files;
}

/**
 * Returns the tree with a few plain files as they are on disk, or null if git must make it. Git would need two processes
 * that each rewrite the whole index. Doing without them took a Stop of 100 runs from 1.2 s to 0.8 s.
 */
export async function withSmallChange(
  store: Store,
  root: string,
  tree: Tree,
  paths: readonly GitPath[],
): Promise<Tree | null> {
  if (paths.length === 0) return tree;
  const files = paths.length <= SMALL.files && readPlainFiles(store, root, paths);
  if (!files) return null;
  const edits = files.map(([path, found]) => editOf(store, path, found));
  return editTree(store, tree, edits);
}
