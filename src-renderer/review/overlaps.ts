import { isActive, isUnlanded, type Run } from '../../src-shared/log/runs';

export interface Overlap {
  path: string;
  runs: Run[];
}

/** Finds the files that several active or unlanded runs change without knowing of each other. */
export function findOverlaps(runs: ReadonlyMap<string, Run>): Overlap[] {
  const touches = [...runs.values()]
    .filter((run) => isActive(run) || isUnlanded(run))
    .flatMap((run) => [...pathsOf(run)].map((path) => ({ path, run })));

  return [...Map.groupBy(touches, ({ path }) => path)].flatMap(([path, onPath]) => {
    const authors = onPath.map(({ run }) => run);
    const clashing = authors.filter((a) => authors.some((b) => a !== b && !related(a, b, runs)));
    return clashing.length ? [{ path, runs: clashing }] : [];
  });
}

function pathsOf(run: Run): Set<string> {
  const captured = isUnlanded(run) ? (run.change?.files.map(({ path }) => path) ?? []) : [];
  return new Set(isActive(run) ? [...captured, ...run.evidence.written] : captured);
}

/** Related runs cannot conflict: only one rival attempt lands, and a run already has the changes that it builds on. */
function related(a: Run, b: Run, runs: ReadonlyMap<string, Run>): boolean {
  const rivals = a.group?.kind === 'attempts' && a.group.id === b.group?.id;
  return rivals || buildsOn(a, b, runs) || buildsOn(b, a, runs);
}

function buildsOn(run: Run, other: Run, runs: ReadonlyMap<string, Run>): boolean {
  const reached = new Set([run.id]);
  for (const id of reached) {
    const { after = [], parentId } = runs.get(id) ?? {};
    for (const next of parentId ? [...after, parentId] : after) reached.add(next);
  }
  return reached.has(other.id);
}
