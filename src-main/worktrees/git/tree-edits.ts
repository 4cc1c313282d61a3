import type { GitPath } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import type { Version } from './differences';
import { entriesOf, FOLDER } from './tree-lookup';
import type { Entries } from './tree-reader';

/** An edit to one file of a tree. */
export interface FileEdit {
  path: GitPath;
  /** Whether the edit can be made to what the tree has at the path. */
  fits(present: Version | undefined): boolean;
  /** Returns the file's new version, or null to delete it. */
  make(): Version | null | Promise<Version | null>;
}

/** A tree object is a sorted list of `MODE NAME\0ID`, with no leading zero in a mode. */
function writeFolder(store: Store, entries: Entries): Promise<Tree> {
  const keyed = [...entries].map(([name, { mode, id }]) => ({
    // A folder sorts as if its name ended in a slash.
    key: mode === FOLDER ? `${name}/` : name,
    bytes: [Buffer.from(`${mode.replace(/^0/, '')} ${name}\0`, 'latin1'), Buffer.from(id, 'hex')],
  }));
  const sorted = keyed.sort((a, b) => (a.key < b.key ? -1 : 1));
  return store.writeObject('tree', Buffer.concat(sorted.flatMap(({ bytes }) => bytes)));
}

async function editFolder(store: Store, tree: Tree | undefined, edits: readonly FileEdit[]): Promise<Entries | null> {
  const entries = new Map(tree ? await entriesOf(store, tree) : []);
  for (const [name, group] of Map.groupBy(edits, ({ path }) => path.replace(/\/[^]*/, ''))) {
    const present = entries.get(name);
    const own = group.find(({ path }) => path === name);
    if (own) {
      if (group.length > 1 || !own.fits(present)) return null;
      const version = await own.make();
      if (version) entries.set(name, version);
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
 * Edits a tree without an index, reading only the folders above the edited files. Returns null if an edit does not fit,
 * if two edits are to one path, or if a file and a folder want the same name.
 */
export async function editTree(store: Store, tree: Tree, edits: readonly FileEdit[]): Promise<Tree | null> {
  const entries = await editFolder(store, tree, edits);
  return entries && store.pin(await writeFolder(store, entries));
}
