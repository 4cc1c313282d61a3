import { readFileSync } from 'node:fs';
import { readObject } from '../git/blobs';
import type { Version } from '../git/differences';
import { EXECUTABLE } from '../git/trees';
import { onDisk, prober, type GitPath } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

const SMALL = { files: 16, bytes: 256 * 1024 };
const FILE = '100644';
const FOLDER = '40000';
const ID_BYTES = 20;
const REMEMBERED = 256;
/** Git has rules of its own for names that some file system could take for `.git`, or would spell another way. */
const UNUSUAL_NAME = /(^|\/)(\.git|git~)|[^ -~]|[\\:]/i;

type Entries = ReadonlyMap<string, Version>;
/** A plain file as it is on disk, or null for one that is gone. */
type Found = { mode: string; content: Buffer } | null;

const remembered = new WeakMap<Store, Map<Tree, Promise<Entries>>>();

/** A tree object is a list of `MODE NAME\0ID`. */
function parseTree(object: Buffer): Entries {
  const entries = new Map<string, Version>();
  for (let start = 0; start < object.length;) {
    const [space, end] = [object.indexOf(' ', start), object.indexOf(0, start)];
    const mode = object.toString('latin1', start, space);
    start = end + 1 + ID_BYTES;
    entries.set(object.toString('latin1', space + 1, end), { mode, id: object.toString('hex', end + 1, start) });
  }
  return entries;
}

function formatTree(entries: Entries): Buffer {
  const keyed = [...entries].map(([name, { mode, id }]) => ({
    // A folder sorts as if its name ended in a slash.
    key: mode === FOLDER ? `${name}/` : name,
    bytes: [Buffer.from(`${mode} ${name}\0`, 'latin1'), Buffer.from(id, 'hex')],
  }));
  return Buffer.concat(keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).flatMap(({ bytes }) => bytes));
}

/** Siblings start from one tree, so they share the reading of it. */
export function entriesOf(store: Store, tree: Tree): Promise<Entries> {
  const known = remembered.get(store) ?? new Map<Tree, Promise<Entries>>();
  remembered.set(store, known);
  if (known.size >= REMEMBERED) known.clear();
  const entries = known.get(tree) ?? readObject(store, 'tree', tree).then(parseTree);
  known.set(tree, entries);
  entries.catch(() => known.delete(tree));
  return entries;
}

/** A folder's entries with the files laid over them. Null where a mode changes, or a file and a folder trade places. */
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
    else entries.set(name, { mode: FOLDER, id: await store.writeObject('tree', formatTree(inner)) });
  }
  return entries;
}

function readPlainFiles(root: string, paths: readonly GitPath[]): [GitPath, Found][] | null {
  const probe = prober(root);
  const files: [GitPath, Found][] = [];
  let bytes = 0;
  for (const path of paths) {
    const stats = probe(path);
    bytes += Number(stats?.size ?? 0);
    if (UNUSUAL_NAME.test(path) || bytes > SMALL.bytes || stats?.isFile() === false) return null;
    try {
      const mode = stats && (stats.mode & 0o100n) !== 0n ? EXECUTABLE : FILE;
      files.push([path, stats ? { mode, content: readFileSync(onDisk(root, path)) } : null]);
    } catch {
      return null;
    }
  }
  return files;
}

/**
 * The tree with a few plain files as they now are on disk. It starts no process, and costs nothing for the files that
 * did not change, where git would read and write the whole index twice. Null leaves anything less plain to git.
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
  return entries ? store.pin(await store.writeObject('tree', formatTree(entries))) : null;
}
