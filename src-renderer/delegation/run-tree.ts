import type { Run } from '../../src-shared/log/runs';

export type Sibling =
  | { kind: 'run'; id: string; run: Run }
  | { kind: 'fan-out' | 'attempts'; id: string; label: string; runs: Run[] };

/** Gathers the runs that one task made into a single entry, at the place of the first. */
export function groupSiblings(runs: readonly Run[]): Sibling[] {
  const siblings = new Map<string, Sibling>();
  for (const run of runs) {
    const { group } = run;
    if (!group || group.kind === 'judge') {
      siblings.set(run.id, { kind: 'run', id: run.id, run });
      continue;
    }
    const id = `group:${group.id}`;
    const known = siblings.get(id);
    if (known && known.kind !== 'run') known.runs.push(run);
    else siblings.set(id, { kind: group.kind, id, label: group.label.replaceAll('{item}', 'each item'), runs: [run] });
  }
  return [...siblings.values()];
}

export type Tree = ReadonlyMap<string | null, Run[]>;

/** Groups runs by their parent's id. A run whose parent is not among them goes to the top, so that no run is lost. */
export function treeOf(runs: readonly Run[]): Tree {
  const ids = new Set(runs.map(({ id }) => id));
  return Map.groupBy(runs, ({ parentId }) => (parentId !== null && ids.has(parentId) ? parentId : null));
}

/** Lists the runs so that each is followed by its descendants. */
export function inTreeOrder(tree: Tree, parentId: string | null = null): Run[] {
  return (tree.get(parentId) ?? []).flatMap((run) => [run, ...inTreeOrder(tree, run.id)]);
}

/** Sorts attempts with the best first and the unranked last. */
export function byRank(attempts: readonly Run[]): Run[] {
  return attempts.toSorted((a, b) => (a.rank ?? Number.MAX_SAFE_INTEGER) - (b.rank ?? Number.MAX_SAFE_INTEGER));
}
