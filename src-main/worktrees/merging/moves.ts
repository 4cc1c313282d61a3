import type { Change } from '../../../src-shared/log/runs';
import { fields } from '../git/git';
import type { GitPath } from '../paths';
import type { Store } from '../store/store';

/** The new path of each file that a change moved, by its old path. A file that was moved may also have been edited. */
export async function movesOf(store: Store, { base, result }: Change): Promise<Map<GitPath, GitPath>> {
  const args = ['diff-tree', '-r', '-z', '--find-renames', '--diff-filter=R', '--name-status', base, result];
  const triples = [...fields((await store.git(args)).stdout)];
  return new Map(triples.flatMap((path, at) => (at % 3 === 1 ? [[path, triples[at + 1] ?? path]] : [])));
}
