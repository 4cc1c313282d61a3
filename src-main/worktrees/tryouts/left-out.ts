import { posix } from 'node:path';
import type { Change } from '../../../src-shared/log/changes';
import { entryAt } from '../git/tree-lookup';
import { editsOf, withEdits } from '../git/trees';
import { type GitPath, parentsOf } from '../paths';
import { isCache, isCompiled, isOutputName } from '../snapshots/ignored-kinds';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

/** Matches what editors, file managers and servers leave beside the files that they work on. */
const LITTER =
  /^(\..+\.sw[a-p]|.+~|\.#.+|#.+#|4913|.+___jb_(tmp|old)___|\.DS_Store|Thumbs\.db|\.idea|nohup\.out|.+\.(log|pid|pyc|tsbuildinfo))$/;
const DEPENDENCIES = new Set(['node_modules', '.venv']);

function isLitter(name: string): boolean {
  return LITTER.test(name) || isCache(name) || DEPENDENCIES.has(name);
}

/** People write scripts in `bin` as often as builds do. */
function isOutputFolder(name: string): boolean {
  return name !== 'bin' && (isOutputName(name) || name === 'coverage');
}

/** Whether an ignored path was plainly made by a tool, so that nobody misses it. A folder ends in a slash. */
export function isMadeByTool(path: string): boolean {
  const names = path.split('/');
  return names.some(isLitter) || names.slice(0, -1).some(isOutputFolder) || isCompiled(posix.basename(path), 0);
}

/**
 * Returns the edited tree without the new files that tools have made, although git does not ignore them. `output` lists
 * those that count as build output only by their folder's name, and so may be the user's work after all.
 */
export async function withoutToolFiles(store: Store, edited: Change): Promise<{ tree: Tree; output: GitPath[] }> {
  const dropped: GitPath[] = [];
  const output = new Set<GitPath>();
  for (const { path, from } of await editsOf(store, edited)) {
    if (from) continue;
    const fresh: GitPath[] = [];
    for (const folder of parentsOf(path)) if (!(await entryAt(store, edited.base, folder))) fresh.push(folder);
    const built = fresh.find((folder) => isOutputFolder(posix.basename(folder)));
    const isLeft = [...fresh, path].some((each) => isLitter(posix.basename(each))) || isCompiled(path, 0);
    if (built && !isLeft) output.add(built);
    if (built || isLeft) dropped.push(path);
  }
  const removals = dropped.map((path) => ({ path, to: null }));
  return { tree: await withEdits(store, edited.result, removals), output: [...output] };
}
