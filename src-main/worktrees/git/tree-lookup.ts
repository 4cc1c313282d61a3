import type { Change } from '../../../src-shared/log/runs';
import type { GitPath } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import type { Version } from './differences';
import { fields } from './git';
import { remembered } from './remembered';
import { type Entries, readTree } from './tree-reader';

export const FOLDER = '040000';

/** Looking up the files of one change goes through the same folders again and again. */
const knownEntries = remembered<Entries>(256);

/** The files and folders at the top of a tree, by name. */
export function entriesOf(store: Store, tree: Tree): Promise<Entries> {
  return knownEntries(`${store.dir} ${tree}`, () => readTree(store, tree));
}

/** Returns what a tree has at a path. If a file stands where the path needs a folder, that file is returned. */
export async function entryAt(store: Store, tree: Tree, path: GitPath): Promise<Version | undefined> {
  let entry: Version | undefined = { mode: FOLDER, id: tree };
  for (const name of path.split('/')) {
    if (entry?.mode !== FOLDER) break;
    entry = (await entriesOf(store, entry.id)).get(name);
  }
  return entry;
}

/** The tree of a folder, if there is such a folder. */
export async function folderAt(store: Store, tree: Tree, path: GitPath): Promise<Tree | undefined> {
  const entry = await entryAt(store, tree, path);
  return entry?.mode === FOLDER ? entry.id : undefined;
}

/** The old name of each file that a change renames, by its new name. The defaults are those of git's own merge. */
export async function renamesOf(store: Store, change: Change, percentAlike = 50): Promise<Map<GitPath, GitPath>> {
  const options = ['-r', '-z', '--name-status', '--diff-filter=R', `-M${percentAlike}%`, '-l7000'];
  return parseRenames((await store.git(['diff-tree', ...options, change.base, change.result])).stdout);
}

/** Reads the output of a diff with `-z --name-status --diff-filter=R`. */
export function parseRenames(stdout: string): Map<GitPath, GitPath> {
  const output = fields(stdout);
  const renames = new Map<GitPath, GitPath>();
  while (!output.next().done) {
    const from = output.next().value ?? '';
    renames.set(output.next().value ?? '', from);
  }
  return renames;
}
