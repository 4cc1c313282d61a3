import { decodeText } from '../../common/decode-text';
import { type Layout, located, parentsOf } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { readBlob } from './blobs';
import { remembered } from './remembered';
import type { Replacement, Span } from './replacements';
import { entryAt, FOLDER, folderAt } from './tree-lookup';

const HUNK_HEAD = /(?:^|\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g;
const known = remembered<Replacement[]>(512);

/** Returns the id of the file that a tree has at a path, or null if it has none. */
export async function blobAt(store: Store, layout: Layout, tree: Tree, path: string): Promise<string | null> {
  const [inTree] = located(layout, [path]);
  if (inTree === undefined) return null;
  const parent = parentsOf(inTree).at(-1);
  const entry =
    parent === undefined || (await folderAt(store, tree, parent)) ? await entryAt(store, tree, inTree) : null;
  return entry && entry.mode !== FOLDER ? entry.id : null;
}

export async function linesOf(store: Store, blob: string): Promise<string[]> {
  const text = decodeText(await readBlob(store, blob));
  return text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [];
}

/** Git compares the files, so that a line counts as changed exactly when the review draws it so. */
export function replacementsOf(store: Store, older: string, newer: string): Promise<Replacement[]> {
  if (older === newer) return Promise.resolve([]);
  return known(`${older} ${newer}`, async () => {
    const { stdout } = await store.git(['diff', '--unified=0', '--text', '--no-ext-diff', older, newer]);
    return [...stdout.matchAll(HUNK_HEAD)].map(([, oldStart, oldCount, newStart, newCount]) => ({
      old: spanOf(oldStart, oldCount),
      new: spanOf(newStart, newCount),
    }));
  });
}

/** Git names an empty run by the line before it, and leaves out a count of 1. */
function spanOf(start = '', count = '1'): Span {
  return { start: Number(start) + Number(count === '0'), count: Number(count) };
}
