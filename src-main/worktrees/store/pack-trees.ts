import { pacedEach } from '../../common/pacing';
import type { IndexEntries } from '../git/index-entries';
import type { GitPath } from '../paths';
import type { Store } from './store';

/** Git's import takes quadratic time in the number of a folder's files. */
const MOST_IN_FOLDER = 5000;
/** An import writes trees only for a commit. Its ref is then reset, so that the commit is left to be collected. */
const [BEGIN, END] = ['commit refs/import\ncommitter Muster <> 0 +0000\ndata 0\n', '\nreset refs/import\n'];

function quoted(path: GitPath): string {
  return `"${path.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/**
 * Writes the trees of these files into one pack, where `write-tree` then finds them. It would write a file for each,
 * and they would all be synced before the first landing and checked at the next launch.
 */
export async function packTrees(store: Store, files: IndexEntries): Promise<void> {
  const lines: string[] = [];
  const counts = new Map<GitPath, number>();
  await pacedEach(files, ([path, { mode, id }]) => {
    const folder = path.slice(0, path.lastIndexOf('/') + 1);
    counts.set(folder, (counts.get(folder) ?? 0) + 1);
    lines.push(`M ${mode} ${id} ${quoted(path)}\n`);
  });
  if (counts.values().some((count) => count > MOST_IN_FOLDER)) return;
  const input = BEGIN + lines.join('') + END;
  await store.git(['fast-import', '--quiet'], { input, signal: store.home.closing.signal });
}
