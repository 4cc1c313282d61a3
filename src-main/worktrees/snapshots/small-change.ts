import { readFileSync } from 'node:fs';
import { type Entries, entriesOf, FOLDER, writeFolder } from '../git/tree-lookup';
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

/** Lays files over a folder's entries. Returns null if a mode changes, or if a file and a folder trade places. */
async function layOver(store: Store, tree: Tree | undefined, files: [GitPath, Found][]): Promise<Entries | null> {
  const entries = new Map(tree ? await entriesOf(store, tree) : []);
  for (const [name, group] of Map.groupBy(files, ([path]) => path.replace(/\/.*/, ''))) {
    const before = entries.get(name);
    const own = group.find(([path]) => path === name);
    if (own) {
      const [, found] = own;
      if (group.length > 1 || (found ? found.mode !== (before?.mode ?? FILE) : !before)) return null;
      if (found) entries.set(name, { mode: found.mode, id: await store.writeObject('blob', found.content) });
      else entries.delete(name);
      continue;
    }
    const below = group.map(([path, found]): [GitPath, Found] => [path.slice(name.length + 1), found]);
    const inner = before && before.mode !== FOLDER ? null : await layOver(store, before?.id, below);
    if (!inner) return null;
    if (inner.size === 0) entries.delete(name);
    else entries.set(name, { mode: FOLDER, id: await writeFolder(store, inner) });
  }
  return entries;
}

function readPlainFiles(root: string, paths: readonly GitPath[]): [GitPath, Found][] | null {
  const probe = prober(root);
  const files: [GitPath, Found][] = [];
  let bytes = 0;
  for (const path of paths) {
    const there = probe(path);
    const stats = isWhiteout(there) ? undefined : there;
    bytes += Number(stats?.size ?? 0);
    if (UNUSUAL_NAME.test(path) || bytes > SMALL.bytes || stats?.isFile() === false) return null;
    try {
      const mode = stats && (stats.mode & 0o100n) !== 0n ? EXECUTABLE : FILE;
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
  const files = paths.length <= SMALL.files && readPlainFiles(root, paths);
  const entries = files && (await layOver(store, tree, files));
  return entries ? store.pin(await writeFolder(store, entries)) : null;
}
