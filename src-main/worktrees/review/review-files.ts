import type { ReviewFile, Work } from '../../../src-shared/review';
import { differenceOf } from '../git/differences';
import { editTree } from '../git/tree-edits';
import { renamesOf } from '../git/tree-lookup';
import { type GitPath, type Layout, shown } from '../paths';
import type { Store } from '../store/store';
import { type NetEdit, netEdits } from './net-edits';
import { numberedTrees } from './numbered-trees';

type Listed = NetEdit & { oldPath?: GitPath };

/** Makes one edit of a deleted file and the added file that git takes for its new name. */
async function withRenames(store: Store, edits: readonly NetEdit[]): Promise<readonly Listed[]> {
  const byPath = (chosen: NetEdit[]): Map<GitPath, NetEdit> => new Map(chosen.map((edit) => [edit.path, edit]));
  const [deleted, added] = [byPath(edits.filter(({ to }) => !to)), byPath(edits.filter(({ from }) => !from))];
  if (deleted.size === 0 || added.size === 0) return edits;
  const empty = await store.writeObject('tree', Buffer.alloc(0));
  const treeOf = (files: Map<GitPath, NetEdit>): Promise<string | null> =>
    editTree(
      store,
      empty,
      [...files].map(([path, { from, to }]) => ({ path, fits: () => true, make: () => from ?? to })),
    );
  const [base, result] = [await treeOf(deleted), await treeOf(added)];
  if (!base || !result) return edits;

  const replaced = new Map<NetEdit, Listed | null>();
  for (const [path, oldPath] of await renamesOf(store, { base, result })) {
    const [old, current] = [deleted.get(oldPath), added.get(path)];
    if (!old || !current) continue;
    const change = { base: old.change.base, result: current.change.result };
    const work = [...new Set([...old.work, ...current.work])];
    replaced.set(old, null).set(current, { ...current, oldPath, from: old.from, change, work, counts: undefined });
  }
  return edits.flatMap((edit) => (replaced.has(edit) ? (replaced.get(edit) ?? []) : edit));
}

async function withCounts(store: Store, edits: readonly Listed[]): Promise<readonly Listed[]> {
  if (edits.every(({ counts }) => counts)) return edits;
  const pairs = edits.map(({ from, to, counts }) => (counts ? null : { from: from?.id ?? null, to: to?.id ?? null }));
  const difference = await differenceOf(store, await numberedTrees(store, pairs));
  const counted = new Map(difference.edits.map(({ path }, index) => [Number(path), difference.counts[index]]));
  return edits.map((edit, index) => ({ ...edit, counts: edit.counts ?? counted.get(index) }));
}

export async function reviewFiles(store: Store, layout: Layout, pieces: readonly Work[]): Promise<ReviewFile[]> {
  const edits = await withCounts(store, await withRenames(store, await netEdits(store, layout, pieces)));
  return [...Map.groupBy(edits, ({ path }) => shown(layout, path))].flatMap(([path, parts]) =>
    parts.map(({ from, to, change, work, during, oldPath, counts: [additions, deletions] = [] }, index) => ({
      id: index === 0 ? path : `${path}//${index + 1}`,
      path,
      status: from && to ? 'modified' : to ? 'added' : 'deleted',
      additions: Number(additions) || 0,
      deletions: Number(deletions) || 0,
      binary: additions === '-',
      change,
      from,
      to,
      work,
      runId: work.at(-1)?.runId ?? null,
      ...(oldPath !== undefined && { oldPath: shown(layout, oldPath) }),
      ...(parts.length > 1 && { part: index + 1 }),
      ...(during !== undefined && { during }),
    })),
  );
}
