import type { Change } from '../../../src-shared/log/changes';
import type { BlobPair } from '../../../src-shared/review';
import type { Store } from '../store/store';

/**
 * Puts pairs of blobs in two trees, each under its place in the list. One git process can then compare them all,
 * whatever trees they came from, and no file's name or mode gets into its output.
 */
export async function numberedTrees(store: Store, pairs: readonly (BlobPair | null)[]): Promise<Change> {
  const treeOf = (side: keyof BlobPair): Promise<string> => {
    const entries = pairs.flatMap((pair, index) => {
      const id = pair?.[side];
      // A tree is sorted by name, so the numbers have one length.
      return id ? [Buffer.from(`100644 ${String(index).padStart(8, '0')}\0`), Buffer.from(id, 'hex')] : [];
    });
    return store.writeObject('tree', Buffer.concat(entries));
  };
  return { base: await treeOf('from'), result: await treeOf('to') };
}
