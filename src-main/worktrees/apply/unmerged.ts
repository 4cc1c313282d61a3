import type { Change } from '../../../src-shared/log/runs';
import { editsOf } from '../git/trees';
import { maySplitFolder, vacatedBy } from '../merging/folder-moves';
import { withPlainEdits } from '../merging/plain-edits';
import type { Layout } from '../paths';
import type { Store } from '../store/store';

/**
 * Returns one change that makes all of these, if they can be written with no merge and so with no snapshot. That write
 * goes ahead only while nobody else has touched their files.
 */
export async function joinUnmerged(store: Store, layout: Layout, changes: readonly Change[]): Promise<Change | null> {
  const [first] = changes;
  if (!first) return null;
  const edits = (await Promise.all(changes.map((change) => editsOf(store, change)))).flat();
  for (const change of changes) {
    if (await maySplitFolder(store, layout, change)) return null;
    // One change may add a file to a folder that another renames.
    if (changes.length > 1 && (await vacatedBy(store, change)).length > 0) return null;
  }
  const result = changes.length === 1 ? first.result : await withPlainEdits(store, first.base, edits);
  return result === null ? null : { base: first.base, result };
}
