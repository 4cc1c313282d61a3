import { execFile } from 'node:child_process';
import { linkSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { paced } from '../../common/pacing';
import type { Edit } from '../git/differences';
import { entryAt, FOLDER } from '../git/tree-lookup';
import { editsOf, indexInfo } from '../git/trees';
import { onDisk, parentsOf, type GitPath } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

/** Returns the outermost path that the tree lacks on the way to a deleted file, unless something has taken its place. */
async function vanished(store: Store, tree: Tree, file: GitPath): Promise<GitPath[]> {
  for (const path of [...parentsOf(file), file]) {
    const entry = await entryAt(store, tree, path);
    if (!entry) return [path];
    if (entry.mode !== FOLDER) break;
  }
  return [];
}

/**
 * Makes a layer in `dir` that turns a checkout of `base` into one of `tree`, and returns its path. It also has the files
 * that differ from `users`, since each of those gets a time of its own.
 */
export async function writeDelta(
  store: Store,
  dir: string,
  { base, tree, users }: { base: Tree; tree: Tree; users: Tree },
): Promise<string> {
  const on = { root: join(dir, 'files'), index: join(dir, 'index') };
  mkdirSync(on.root, { recursive: true });
  const editsFrom = (from: Tree): Promise<readonly Edit[]> => editsOf(store, { base: from, result: tree });
  const [edits, fromUsers] = await Promise.all([editsFrom(base), editsFrom(users)]);
  const files = [...edits, ...fromUsers].filter(({ to }) => to);
  if (files.length > 0) {
    await store.git(['update-index', '-z', '--index-info'], { on, input: indexInfo(files) });
    await store.git(['checkout-index', '--all', '--force'], { on });
  }

  const deleted = await Promise.all(edits.flatMap(({ path, to }) => (to ? [] : vanished(store, tree, path))));
  const hidden = new Set(deleted.flat());
  // Node cannot make a device, but can link to one.
  const whiteout = join(dir, 'whiteout');
  if (hidden.size > 0) await promisify(execFile)('mknod', [whiteout, 'c', '0', '0']);
  for (const path of hidden) {
    await paced(() => {
      mkdirSync(onDisk(on.root, parentsOf(path).at(-1) ?? ''), { recursive: true });
      linkSync(whiteout, onDisk(on.root, path));
    });
  }
  return on.root;
}
