import { paced } from '../../common/pacing';
import { parentsOf, prober, type GitPath } from '../paths';
import type { Scan } from './indexing';
import { LIMITS } from './size-limits';

/**
 * The files to leave out so that the rest of a worktree's changes are within the limits of a snapshot: the new folders
 * with the most files, and then the largest files. `names` gives them by file or by folder.
 */
export async function beyondLimits(
  root: string,
  { indexed }: Scan,
  paths: readonly GitPath[],
): Promise<{ files: Set<GitPath>; names: GitPath[] }> {
  const files = new Set<GitPath>();
  const names: GitPath[] = [];
  const added = paths.filter((path) => !indexed.has(path));
  if (added.length > LIMITS.files) {
    const known = new Set([...indexed].flatMap(parentsOf));
    const groups = Map.groupBy(added, (path) => {
      const parents = parentsOf(path);
      return `${parents.find((folder) => !known.has(folder)) ?? parents.at(-1) ?? '.'}/`;
    });
    for (const [folder, group] of [...groups].sort((a, b) => b[1].length - a[1].length)) {
      if (added.length - files.size <= LIMITS.files) break;
      names.push(folder);
      for (const path of group) files.add(path);
    }
  }
  const probe = prober(root);
  const sizes: { path: GitPath; size: number; isNew: boolean }[] = [];
  let [bytes, newBytes] = [0, 0];
  for (const path of new Set(paths).difference(files)) {
    const file = { path, size: Number((await paced(() => probe(path)))?.size ?? 0), isNew: !indexed.has(path) };
    sizes.push(file);
    bytes += file.size;
    newBytes += file.isNew ? file.size : 0;
  }
  for (const { path, size, isNew } of sizes.sort((a, b) => b.size - a.size)) {
    if (bytes <= LIMITS.bytes && (!isNew || newBytes <= LIMITS.untrackedBytes)) continue;
    files.add(path);
    names.push(path);
    bytes -= size;
    newBytes -= isNew ? size : 0;
  }
  return { files, names };
}
