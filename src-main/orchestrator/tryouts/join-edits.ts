import type { Change } from '../../../src-shared/log/changes';
import type { EventBody } from '../../../src-shared/log/events';
import { pathsOf } from '../../../src-shared/log/record';
import { isUnlanded, type Run } from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';
import type { WaitingEdits } from '../../../src-shared/tryouts';
import type { ProjectFolder, Tree, Worktree } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import { nameOf } from '../runs/dependencies';
import { reworkOf } from '../runs/rework';
import { keptWorktree } from '../runs/work/kept-work';
import { takesBackOf } from '../runs/work/users-work';
import { fitEdits, type Grounded } from './fit-edits';
import type { Tryout } from './tryout';

export interface Joining {
  journal: Journal;
  folder: ProjectFolder;
  worktree: Worktree;
  /** Returns the tryout as it stands, which each share that joins changes. */
  tryout(): Tryout;
  /** Whether nothing else is working on the run, or landing it. */
  isIdle(run: Run): boolean;
}

/** Edits that wait, as a change to the tryout's tree. */
export type Waiting = WaitingEdits & { edits: Change };

/**
 * Makes the difference between a tryout's tree and `edited` part of its runs' changes, and returns what has to wait.
 * The edits of the run `forced` replace whatever they conflict with.
 */
export async function joinEdits(joining: Joining, edited: Tree, forced?: string): Promise<Waiting[]> {
  const { journal, folder } = joining;
  const waiting: Waiting[] = [];
  const skipped = new Set<number>();
  const { runIds: all, results } = joining.tryout();
  // Work that waits comes first, so that it gets the edits that are near to no change.
  const runIds = all
    .filter((id) => id in results)
    .toSorted((a, b) => Number(isUnlanded(journal.run(b))) - Number(isUnlanded(journal.run(a))));
  for (let { tree } = joining.tryout(); tree !== edited; { tree } = joining.tryout()) {
    const runs = runIds.map((id) => journal.run(id));
    const changes = runs.map(({ change }) => change ?? { base: tree, result: tree });
    const share = await folder.tryouts.nextShare({ base: tree, result: edited }, changes, skipped);
    const run = share && runs[share.index];
    if (!run) break;
    const edits = { base: tree, result: share.tree };
    const others = runs.filter((other) => other !== run);
    const left = await joinShare(joining, { run, edits, others, isForced: run.id === forced });
    if (!left) continue;
    skipped.add(share.index);
    waiting.push({ ...left, runId: run.id, edits });
  }
  return waiting;
}

async function joinShare(
  joining: Joining,
  fitting: Parameters<typeof fitEdits>[2],
): Promise<Omit<WaitingEdits, 'runId'> | null> {
  const { journal, folder } = joining;
  const { run, edits, isForced } = fitting;
  const paths = pathsOf(await folder.files(edits));
  // A kept worktree holds newer work than the change does, and replaces the change when the run is resumed.
  const isFree = (): boolean => {
    const now = journal.run(run.id);
    const isSame = now.change === run.change && now.landing.state === run.landing.state;
    return isSame && joining.isIdle(now) && !keptWorktree(journal, run.id);
  };
  if (!isFree()) return { paths, cause: 'busy' };
  const fitted = await fitEdits(journal, folder, fitting);
  if ('conflicts' in fitted) return { paths: fitted.conflicts, cause: 'overlap' };

  // A run that was stopped while it mended its landing goes on from that state, so the edits must be in it too.
  const rework = reworkOf(journal, run.id);
  const reworked = rework && (await folder.merge(rework.tree, edits));
  if (reworked?.conflicts.length && !isForced) return { paths: reworked.conflicts, cause: 'overlap' };
  const mended = rework && { ...rework, tree: await folder.tryouts.mergeOver(rework.tree, edits) };

  const captured = await captureOf(joining, run, fitted);
  if (!isFree()) return { paths, cause: 'busy' };
  const { id: tryoutId, results } = joining.tryout();
  const isCurrent = results[run.id] === run.change?.result;
  journal.appendAll([
    captured,
    ...(mended ? [{ type: 'rework_saved', runId: run.id, start: mended } as const] : []),
    ...noticesOf(journal, run, paths),
    {
      type: 'tryout_edited',
      tryoutId,
      runId: run.id,
      paths,
      tree: edits.result,
      results: isCurrent ? { [run.id]: fitted.result } : {},
    },
  ]);
  return null;
}

async function captureOf(joining: Joining, run: Run, { base, result, builtOn }: Grounded): Promise<EventBody> {
  const { journal, folder, worktree } = joining;
  const files = await folder.files({ base, result });
  const isMoved = base !== run.change?.base;
  const taken = journal.eventsOf(run.id).findLast((event) => event.type === 'worktree_taken')?.start;
  const start =
    taken?.base === base ? taken : { base, tree: result, builtOn, conflicts: [], head: joining.tryout().head };
  // `git checkout .` in a tryout also reverts the user's uncommitted work, and that must not land unnoticed.
  const verdict = await takesBackOf(journal, run.id, { worktree, start }, { tree: result, files });
  const branch = isMoved ? await folder.head() : run.change?.branch;
  const change = {
    ignored: [],
    ...run.change,
    isUnchecked: undefined,
    base,
    result,
    builtOn,
    files,
    branch,
    ...verdict,
  };
  return { type: 'run_captured', runId: run.id, change };
}

/** An editor may save every second, so each agent hears of a file once between two of its steps. */
function noticesOf(journal: Journal, run: Run, paths: readonly string[]): EventBody[] {
  const earlier = journal.eventsOf(run.id).filter((event) => event.type === 'tryout_edited');
  return [...new Set([run.id, run.parentId, null])].flatMap((runId): EventBody[] => {
    const since = journal.eventsOf(runId).findLast(({ type }) => type === 'reply')?.seq ?? 0;
    const told = new Set(earlier.flatMap((event) => (event.seq > since ? event.paths : [])));
    const isRevived = !isUnlanded(run);
    const fresh = listSome(
      paths.filter((path) => isRevived || !told.has(path)),
      20,
    );
    const text =
      runId === run.id
        ? `From the app: the user tried your work and edited ${fresh} themselves. Their edits are in your files, and are part of your change. Read those files again before you change them, and keep the edits unless you are asked otherwise.`
        : `From the app: the user tried the work of run ${nameOf(run)} and edited ${fresh} themselves. Their edits are part of that run's change, which is pending, and land with it.`;
    return fresh ? [{ type: 'message', runId, origin: 'notice', text }] : [];
  });
}
