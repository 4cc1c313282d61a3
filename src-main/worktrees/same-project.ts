import { readFileSync } from 'node:fs';
import { readBlob } from './git/blobs';
import { fields, git } from './git/git';
import { isRepository } from './layout';
import { onDisk, statOf } from './paths';
import type { Store } from './store/store';
import type { Traces, Tree } from './worktrees';

const SMALL_BYTES = 256 * 1024;
const MOST_COMPARED = 20;

/** Whether a folder is the project that left these traces. With none to go by, the user's word stands. */
export async function isSameProject(store: Store, root: string, { commits, trees }: Traces): Promise<boolean> {
  if (commits.length > 0 && isRepository(root)) {
    const input = commits.map((id) => `${id}\n`).join('');
    if (/^\w+ commit /m.test((await git(['cat-file', '--batch-check'], { cwd: root, input })).stdout)) return true;
  }
  let isKnown = commits.length > 0;
  for (const tree of trees) {
    const holds = await holdsMostOf(store, root, tree, commits.length > 0);
    if (holds) return true;
    isKnown ||= holds === false;
  }
  return !isKnown;
}

/**
 * Whether the folder has most of a tree's files, or null if the tree is empty or was dropped. Names such as README.md
 * are common, so where git's history has already spoken against the folder, one file must also be the same.
 */
async function holdsMostOf(store: Store, root: string, tree: Tree, needsOneSame: boolean): Promise<boolean | null> {
  const { stdout } = await store.git(['ls-tree', '-r', '-l', '-z', tree], { exitCodes: [0, 1, 128] });
  const files = [...fields(stdout)].map((entry) => {
    const tab = entry.indexOf('\t');
    const [, , id = '', size] = entry.slice(0, tab).split(/ +/);
    return { id, size: Number(size), path: onDisk(root, entry.slice(tab + 1)) };
  });
  if (files.length === 0) return null;
  // A sample tells as much, and spares a large project a look at every file.
  const sample = files.filter((_, at) => at % Math.ceil(files.length / 1000) === 0);
  const present = sample.filter(({ path }) => statOf(path));
  if (present.length * 2 < sample.length) return false;
  if (!needsOneSame) return true;
  const alike = present.filter(({ path, size }) => {
    const stats = statOf(path);
    return size > 0 && size <= SMALL_BYTES && stats?.isFile() && Number(stats.size) === size;
  });
  for (const { id, path } of alike.slice(0, MOST_COMPARED))
    if (readFileSync(path).equals(await readBlob(store, id))) return true;
  return false;
}
