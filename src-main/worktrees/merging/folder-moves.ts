import { readdirSync } from 'node:fs';
import type { Change } from '../../../src-shared/log/runs';
import type { Edit } from '../git/differences';
import { entriesOf, entryAt, FOLDER, folderAt, renamesOf } from '../git/tree-lookup';
import { editsOf, withEdits } from '../git/trees';
import { isContent, onDisk, parentsOf, prober, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import type { Conflict, Side } from './conflicts';

/** Maps each renamed folder to its new name. The top of the tree has the empty name. */
type Moves = Map<GitPath, GitPath>;

function foldersOf(edits: readonly Edit[]): Set<GitPath> {
  return new Set(edits.flatMap(({ path }) => parentsOf(path)));
}

/** Returns those of the folders that the base has and the result lacks. */
async function goneFolders(store: Store, { base, result }: Change, folders: Iterable<GitPath>): Promise<GitPath[]> {
  const gone = [];
  for (const folder of folders) {
    if (!(await folderAt(store, result, folder)) && (await folderAt(store, base, folder))) gone.push(folder);
  }
  return gone;
}

/** Returns the folders that a change removes, provided that it adds files, which could be theirs under new names. */
export async function vacatedBy(store: Store, change: Change): Promise<GitPath[]> {
  const edits = await editsOf(store, change);
  return edits.some(({ from }) => !from) ? goneFolders(store, change, foldersOf(edits.filter(({ to }) => !to))) : [];
}

/**
 * Finds the renamed folders: a folder that is gone was renamed if at least half of its files went to one folder. Git's
 * own detection is not used, because it overlooks a folder to which the other side added only a new sub-folder.
 */
async function movesOf(store: Store, change: Change, gone: readonly GitPath[]): Promise<Moves> {
  const moves: Moves = new Map();
  if (gone.length === 0) return moves;
  const newNames = new Map([...(await renamesOf(store, change))].map(([to, from]) => [from, to]));
  const deleted = (await editsOf(store, change)).filter(({ to }) => !to);
  for (const folder of gone) {
    const files = deleted.filter(({ path }) => path.startsWith(`${folder}/`));
    const targets = files.flatMap(({ path }) => {
      const depth = path.slice(folder.length + 1).split('/').length;
      return newNames.get(path)?.split('/').slice(0, -depth).join('/') ?? [];
    });
    const [most] = [...Map.groupBy(targets, (target) => target)].sort((a, b) => b[1].length - a[1].length);
    if (most && most[1].length * 2 >= files.length) moves.set(folder, most[0]);
  }
  return moves;
}

function moveOf(moves: Moves, path: GitPath): { folder: GitPath; renamed: GitPath; target: GitPath } | undefined {
  const folder = parentsOf(path).findLast((parent) => moves.has(parent));
  if (folder === undefined) return undefined;
  const renamed = moves.get(folder) ?? '';
  return { folder, renamed, target: (renamed && `${renamed}/`) + path.slice(folder.length + 1) };
}

/**
 * Maps each file that a change deleted to the path at which it is to be restored. That path differs if the file's
 * folder was renamed between the change and `onto`. A folder that holds any of the `present` files was not renamed.
 */
export async function restorePaths(
  store: Store,
  change: Change,
  onto: Tree,
  present: Iterable<GitPath>,
): Promise<Map<GitPath, GitPath>> {
  const since = { base: change.result, result: onto };
  const deleted = (await editsOf(store, change)).filter(({ to }) => !to);
  const gone = await goneFolders(store, since, foldersOf(deleted));
  const standing = new Set(gone.length > 0 ? [...present].flatMap(parentsOf) : []);
  const moves = await movesOf(
    store,
    since,
    gone.filter((folder) => !standing.has(folder)),
  );
  return new Map(deleted.map(({ path }) => [path, moveOf(moves, path)?.target ?? path]));
}

/** Moves the files that one side added into the folders that the other side renamed. */
async function follow(
  store: Store,
  adding: Change,
  moves: Moves,
  by: Side,
): Promise<{ tree: Tree; conflicts: Conflict[] }> {
  const edits: Omit<Edit, 'from'>[] = [];
  const conflicts: Conflict[] = [];
  const taken = new Set<GitPath>();
  for (const { path, from, to } of moves.size > 0 ? await editsOf(store, adding) : []) {
    const move = from ? undefined : moveOf(moves, path);
    if (!move) continue;
    const { folder, renamed, target } = move;
    const isFree = !taken.has(target) && !(await entryAt(store, adding.result, target));
    if (isFree) edits.push({ path, to: null }, { path: target, to });
    taken.add(target);
    conflicts.push({ kind: 'folder-renamed', path: isFree ? target : path, by, added: path, folder, renamed });
  }
  return { tree: await withEdits(store, adding.result, edits), conflicts };
}

/**
 * Returns both sides' trees, with the files that each added to a folder moved to where the other side put that folder.
 * Each such file is a conflict, since only someone who reads the code can tell whether its new path is right.
 */
export async function followFolders(
  store: Store,
  onto: Tree,
  change: Change,
  side?: Side,
): Promise<Record<Side, Tree> & { conflicts: Conflict[] }> {
  const sides = { ours: { base: change.base, result: onto }, theirs: change };
  const added = (await editsOf(store, change)).filter(({ from }) => !from);
  const vacated = [];
  for (const folder of await vacatedBy(store, change)) {
    if ((await folderAt(store, onto, folder)) !== (await folderAt(store, change.base, folder))) vacated.push(folder);
  }
  const goneHere = await goneFolders(store, sides.ours, new Set([...foldersOf(added), ...vacated]));
  const moves = { ours: await movesOf(store, sides.ours, goneHere), theirs: await movesOf(store, change, vacated) };
  if (side) {
    // Where both renamed a folder, all that the losing side put under its new name goes under the winner's.
    for (const [folder, lost] of moves[side === 'ours' ? 'theirs' : 'ours']) {
      const won = moves[side].get(folder);
      if (won !== undefined && won !== lost && lost && !(await entryAt(store, change.base, lost)))
        moves[side].set(lost, won);
    }
  }
  const theirs = await follow(store, change, moves.ours, 'ours');
  const ours = await follow(store, sides.ours, moves.theirs, 'theirs');
  const conflicts = side ? [] : [...theirs.conflicts, ...ours.conflicts];
  return { ours: ours.tree, theirs: theirs.tree, conflicts };
}

/** Whether writing a change without a merge could split a renamed folder, even if its own files are untouched. */
export async function maySplitFolder(store: Store, { root }: Layout, change: Change): Promise<boolean> {
  const probe = prober(root);
  const hasAnyFile = async (folder: GitPath, tree: Tree): Promise<boolean> => {
    const entries = [...(await entriesOf(store, tree))];
    if (entries.some(([name, { mode }]) => mode !== FOLDER && isContent(probe(`${folder}/${name}`)))) return true;
    for (const [name, { mode, id }] of entries) {
      const path = `${folder}/${name}`;
      if (mode === FOLDER && probe(path) && (await hasAnyFile(path, id))) return true;
    }
    return false;
  };
  const edits = await editsOf(store, change);
  for (const folder of foldersOf(edits.filter(({ from }) => !from))) {
    const tree = await folderAt(store, change.base, folder);
    if (tree && !(await hasAnyFile(folder, tree))) return true;
  }
  const deleted = edits.filter(({ to }) => !to);
  const known = new Set([...deleted.map(({ path }) => path), ...foldersOf(deleted)]);
  return (await vacatedBy(store, change)).some(
    (folder) =>
      probe(folder)?.isDirectory() &&
      readdirSync(onDisk(root, folder), 'latin1').some((name) => !known.has(`${folder}/${name}`)),
  );
}
