import type { Change } from '../../../src-shared/log/runs';
import { fields } from '../git/git';
import type { GitPath } from '../paths';
import type { Store } from '../store/store';

/** Maps the old path of each file that a change moved to its new path. A moved file may also have been edited. */
export async function fileMovesOf(
  store: Store,
  { base, result }: Change,
  percentAlike = 50,
): Promise<Map<GitPath, GitPath>> {
  const args = ['diff-tree', '-r', '-z', `-M${percentAlike}%`, '--diff-filter=R', '--name-status', base, result];
  const triples = [...fields((await store.git(args)).stdout)];
  return new Map(triples.flatMap((path, at) => (at % 3 === 1 ? [[path, triples[at + 1] ?? path]] : [])));
}
