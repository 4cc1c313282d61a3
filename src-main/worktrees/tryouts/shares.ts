import type { Change } from '../../../src-shared/log/changes';
import type { Edit } from '../git/differences';
import { replacementsOf, withReplacements } from '../git/file-lines';
import type { Replacement, Span } from '../git/replacements';
import { editsOf, withEdits } from '../git/trees';
import { type GitPath, parentsOf } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';

/** The edits that belong to one of several changes. `tree` is the edited tree's base, with only those edits. */
export interface Share {
  index: number;
  tree: Tree;
}

/** A change's edit to one file. */
interface Claim {
  index: number;
  edit: Edit;
}

/** The replacements in a file that belong to one change. Without `parts`, the whole edit does. */
interface Piece {
  index: number;
  edit: Edit;
  parts?: Replacement[];
}

/**
 * Gives each edit to the nearest of the changes, and returns the share of the first change that has one and is not
 * `skipped`. The changes are listed in the order in which they were merged.
 */
export async function nextShare(
  store: Store,
  edited: Change,
  changes: readonly Change[],
  skipped: ReadonlySet<number>,
): Promise<Share | null> {
  const claims: Claim[] = [];
  for (const [index, change] of changes.entries())
    for (const edit of await editsOf(store, change)) claims.push({ index, edit });
  const byFile = Map.groupBy(claims, ({ edit }) => edit.path);
  const byFolder = new Map<GitPath, number>();
  for (const { index, edit } of claims)
    for (const folder of foldersOf(edit.path)) if (!byFolder.has(folder)) byFolder.set(folder, index);

  const pieces: Piece[] = [];
  for (const edit of await editsOf(store, edited)) {
    const ofFile = byFile.get(edit.path);
    const nearest = foldersOf(edit.path).find((folder) => byFolder.has(folder)) ?? '';
    pieces.push(...(ofFile ? await piecesOf(store, edit, ofFile) : [{ edit, index: byFolder.get(nearest) ?? 0 }]));
  }
  const [first] = pieces.filter(({ index }) => !skipped.has(index)).toSorted((a, b) => a.index - b.index);
  if (!first) return null;
  const own = pieces.filter(({ index }) => index === first.index);
  if (own.length === pieces.length) return { index: first.index, tree: edited.result };
  const edits: Edit[] = [];
  for (const piece of own) edits.push(await editOf(store, piece));
  return { index: first.index, tree: await withEdits(store, edited.base, edits) };
}

/** Lists a file's own folder, and then that folder and those above it as wholes, which end in a slash. */
function foldersOf(path: GitPath): GitPath[] {
  const parents = parentsOf(path).toReversed();
  return [parents[0] ?? '', ...parents.map((folder) => `${folder}/`)];
}

async function piecesOf(store: Store, edit: Edit, claims: readonly Claim[]): Promise<Piece[]> {
  const { from, to } = edit;
  const last = claims.at(-1)?.index ?? 0;
  if (claims.length === 1 || !from || !to || from.id === to.id) return [{ edit, index: last }];
  const owned: { index: number; span: Span }[] = [];
  for (const claim of claims)
    for (const span of await spansOf(store, claim.edit, from.id)) owned.push({ index: claim.index, span });
  const ownerOf = ({ old }: Replacement): number => {
    const distances = owned.map(({ span }) => distance(span, old));
    // Where two changes wrote one line, the later has built on the earlier.
    return owned[distances.lastIndexOf(Math.min(...distances))]?.index ?? last;
  };
  const groups = Map.groupBy(await replacementsOf(store, from.id, to.id), ownerOf);
  return [...groups].map(([index, parts]) => ({ index, edit, ...(groups.size > 1 && { parts }) }));
}

/** Returns the lines that an edit wrote, at the places that they have in a later version of the file. */
async function spansOf(store: Store, { from, to }: Edit, later: string): Promise<Span[]> {
  if (!from || !to) return [{ start: 1, count: Infinity }];
  const since = await replacementsOf(store, to.id, later);
  const moved = (line: number): number =>
    since
      .filter(({ old }) => old.start + old.count <= line)
      .reduce((at, replacement) => at + replacement.new.count - replacement.old.count, line);
  return (await replacementsOf(store, from.id, to.id)).map(({ new: { start, count } }) => ({
    start: moved(start),
    count: count === 0 ? 0 : Math.max(1, moved(start + count - 1) + 1 - moved(start)),
  }));
}

/** Counts the lines between two spans. Spans that share a line are nearer still than spans that touch. */
function distance(a: Span, b: Span): number {
  return Math.max(-1, a.start - (b.start + b.count), b.start - (a.start + a.count));
}

async function editOf(store: Store, { edit, parts }: Piece): Promise<Edit> {
  const { from, to } = edit;
  if (!parts || !from || !to) return edit;
  return { ...edit, to: { ...to, id: await withReplacements(store, from.id, to.id, parts) } };
}
