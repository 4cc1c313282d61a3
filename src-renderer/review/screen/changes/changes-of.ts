import type { FileChange } from '../../../../src-shared/log/changes';
import { type Ledger, pathsOf, type Recorded } from '../../../../src-shared/log/record';
import { runNameAmong } from '../../../../src-shared/log/run-names';
import { isActive, isGivenUp, isUnlanded, landedInProject, type Run } from '../../../../src-shared/log/runs';
import type { Work } from '../../../../src-shared/review';
import { runsWithChanges } from '../../landing-view';
import { findOverlaps } from '../../overlaps';
import type { Scope, ShownChange } from '../shown';
import { type Concern, concernsOf } from './concerns';

export interface ListedChange extends ShownChange {
  /** The files as the log has them, which stand in until the store has been read. A path may be listed twice. */
  files: readonly FileChange[];
  concerns: Concern[];
}

interface Source {
  runs: ReadonlyMap<string, Run>;
  record: Ledger;
  /** What the user asked for in each turn, by the turn's id. */
  turns: ReadonlyMap<string, string>;
}

function workOf({ change: { base, result }, runId, files, written, command, unproven }: Recorded): Work {
  return {
    change: { base, result },
    runId,
    ...(files.length < written.length && { paths: pathsOf(files) }),
    ...(unproven?.length && { command, unproven }),
  };
}

function applied(entries: readonly Recorded[]): Pick<ListedChange, 'work' | 'files'> {
  return { work: entries.map(workOf), files: entries.flatMap(({ files }) => files) };
}

/** A run that has landed some work and has more that waits, or was discarded, is listed twice. */
function changesOfRun(
  run: Run,
  title: string,
  concerns: Concern[],
  isInScope: (entry: Recorded) => boolean,
): ListedChange[] {
  const inProject = landedInProject(run);
  const landed = (inProject.length > 0 ? inProject : run.landed).filter(isInScope);
  const latest = { id: run.id, run, title, concerns };
  const changes: ListedChange[] = [];
  if (run.change && (isUnlanded(run) || isGivenUp(run) || run.landing.followUpDiscarded)) {
    const { base, result, files } = run.change;
    const kind = isActive(run) ? 'working' : isUnlanded(run) ? 'pending' : 'given_up';
    changes.push({ ...latest, kind, files, work: [{ change: { base, result }, runId: run.id }] });
  }
  if (landed.length > 0) {
    const earlier = changes.length > 0 && { id: `${run.id}:landed`, concerns: [] };
    changes.push({ ...latest, ...earlier, kind: 'landed', ...applied(landed) });
  }
  if (changes.length === 0 && isActive(run)) changes.push({ ...latest, kind: 'working', files: [], work: [] });
  return changes;
}

function runsIn(scope: Scope, runs: ReadonlyMap<string, Run>): Run[] {
  const all = [...runs.values()];
  if (scope.kind === 'run') return all.filter(({ id }) => id === scope.runId);
  const listed = new Set(runsWithChanges(all));
  const isWriting = (run: Run): boolean => isActive(run) && run.parentId === null && run.evidence.written.length > 0;
  const isOfTurn = (run: Run): boolean =>
    scope.kind !== 'turn' || [run, ...run.landed].some(({ turnId }) => turnId === scope.turnId);
  return all.filter((run) => (listed.has(run) || isWriting(run)) && isOfTurn(run));
}

/** Returns what there is to review in a scope. What has landed is read from the record, less what was undone. */
export function changesOf(scope: Scope, { runs, record, turns }: Source): ListedChange[] {
  const isInScope = ({ turnId }: Recorded): boolean => scope.kind !== 'turn' || turnId === scope.turnId;
  const overlaps = Map.groupBy(
    findOverlaps(runs).flatMap((overlap) => overlap.runs.map(({ id }) => ({ id, overlap }))),
    ({ id }) => id,
  );
  const ofRuns = runsIn(scope, runs).flatMap((run) => {
    const own = overlaps.get(run.id)?.map(({ overlap }) => overlap) ?? [];
    return changesOfRun(run, runNameAmong(run, runs.values(), 500), concernsOf(run, own), isInScope);
  });
  if (scope.kind === 'run') return ofRuns;

  const standing = record.filter(
    (entry) =>
      (entry.kind === 'landing' || entry.kind === 'edit') &&
      entry.inProject &&
      entry.files.length > 0 &&
      isInScope(entry),
  );
  const own = { run: null, concerns: [] };
  const edits = standing.filter(({ kind }) => kind === 'edit');
  const ofMain = [...Map.groupBy(edits, ({ turnId }) => turnId)].map(([turnId, entries]): ListedChange => {
    const title = turns.get(turnId) ?? 'A replaced turn';
    return { ...own, id: `edits:${turnId}`, kind: 'edits', title, ...applied(entries) };
  });
  const authors = new Set(standing.map(({ runId, turnId }) => runId ?? turnId));
  const id = `total:${scope.kind === 'turn' ? scope.turnId : 'all'}`;
  const total: ListedChange[] =
    authors.size > 1 ? [{ ...own, id, kind: 'total', title: 'All that has landed', ...applied(standing) }] : [];
  return [...total, ...ofMain, ...ofRuns];
}
