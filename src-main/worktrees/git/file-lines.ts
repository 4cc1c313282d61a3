import type { HunkHeading } from '../../../src-shared/log/selection';
import { splitLines } from '../../../src-shared/text';
import { decodeText } from '../../common/decode-text';
import { type Layout, located, parentsOf } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { readBlob } from './blobs';
import { remembered } from './remembered';
import type { Replacement, Span } from './replacements';
import { entryAt, FOLDER, folderAt } from './tree-lookup';

/** Only `\n` ends a line here. With the `m` flag a carriage return in a file could pass for the start of a heading. */
const HEADING = /\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g;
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
  return known(`${older} ${newer}`, async () =>
    (await headingsOf(store, older, newer, ['--unified=0', '--text'])).map(replacementOf),
  );
}

/** Returns the headings of the hunks that `git diff` finds between two blobs, given these options. */
export async function headingsOf(
  store: Store,
  older: string,
  newer: string,
  options: readonly string[],
): Promise<HunkHeading[]> {
  const { stdout } = await store.git(['diff', '--no-ext-diff', ...options, older, newer]);
  // Git leaves out a count of 1.
  return [...stdout.matchAll(HEADING)].map(([, oldStart, oldLines = 1, newStart, newLines = 1]) => ({
    oldStart: Number(oldStart),
    oldLines: Number(oldLines),
    newStart: Number(newStart),
    newLines: Number(newLines),
  }));
}

export function replacementOf({ oldStart, oldLines, newStart, newLines }: HunkHeading): Replacement {
  // Git names an empty span by the line before it.
  const spanOf = (start: number, count: number): Span => ({ start: count === 0 ? start + 1 : start, count });
  return { old: spanOf(oldStart, oldLines), new: spanOf(newStart, newLines) };
}

/** Makes only these of the replacements that lead from one blob to another, and returns the id of the result. */
export async function withReplacements(
  store: Store,
  older: string,
  newer: string,
  replacements: readonly Replacement[],
): Promise<string> {
  const read = async (blob: string): Promise<string[]> => splitLines((await readBlob(store, blob)).toString('latin1'));
  const [before, after] = [await read(older), await read(newer)];
  const pieces: string[][] = [];
  let done = 0;
  for (const { old, new: added } of replacements) {
    pieces.push(before.slice(done, old.start - 1), after.slice(added.start - 1, added.start - 1 + added.count));
    done = old.start - 1 + old.count;
  }
  return store.writeObject('blob', Buffer.from([...pieces, before.slice(done)].flat().join(''), 'latin1'));
}
