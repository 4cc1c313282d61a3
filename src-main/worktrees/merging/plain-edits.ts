import type { Edit } from '../git/differences';
import { type Entries, entriesOf, FOLDER, writeFolder } from '../git/tree-lookup';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

async function editFolder(store: Store, tree: Tree | undefined, edits: readonly Edit[]): Promise<Entries | null> {
  const entries = new Map(tree ? await entriesOf(store, tree) : []);
  for (const [name, group] of Map.groupBy(edits, ({ path }) => path.replace(/\/[^]*/, ''))) {
    const present = entries.get(name);
    const own = group.find(({ path }) => path === name);
    if (own) {
      if (group.length > 1 || present?.id !== own.from?.id || present?.mode !== own.from?.mode) return null;
      if (own.to) entries.set(name, own.to);
      else entries.delete(name);
      continue;
    }
    const below = group.map((edit) => ({ ...edit, path: edit.path.slice(name.length + 1) }));
    const inner = present && present.mode !== FOLDER ? null : await editFolder(store, present?.id, below);
    if (!inner) return null;
    if (inner.size === 0) entries.delete(name);
    else entries.set(name, { mode: FOLDER, id: await writeFolder(store, inner) });
  }
  return entries;
}

/**
 * Makes edits that need no merge, reading only the folders above their files. Returns null if a file is not as its edit
 * found it, if two edits are to one path, or if a file and a folder want the same name.
 */
export async function withPlainEdits(store: Store, tree: Tree, edits: readonly Edit[]): Promise<Tree | null> {
  const entries = await editFolder(store, tree, edits);
  return entries && store.pin(await writeFolder(store, entries));
}
