import { join } from 'node:path';
import type { EventBody } from '../../../../src-shared/log/events';
import {
  type Entry,
  landingsOf,
  type Ledger,
  pathsOf,
  type Recorded,
  withEntry,
  workOfTurn,
} from '../../../../src-shared/log/record';
import { type Captured, isUnlanded, type Run } from '../../../../src-shared/log/runs';
import { listSome } from '../../../../src-shared/text';
import { newId } from '../../../storage/ids';
import type { ProjectFolder, Taken } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import { nameOf } from '../../runs/dependencies';
import { applyAll, withTrees } from '../parts/part';
import { retakeParts, returnParts } from '../parts/undo-part';
import type { Receipt } from '../receipts';
import { listenersOf, move, type Move } from '../transitions';
import { partsDone, type Plan, runsIn } from './undo-plan';

const PATHS_NAMED = 20;

/** Returns what is to be logged when an undo or a redo is written. */
export async function receiptOfUndo(
  journal: Journal,
  folder: ProjectFolder,
  plan: Plan,
  step: Taken,
): Promise<Receipt> {
  const { turnId, runId, undoId } = plan;
  const change = { base: step.base, result: step.result };
  const parts = partsDone(plan, step.files ?? []);
  const [files, branch] = await Promise.all([folder.files(change), folder.head()]);
  const kind = undoId ? 'redo' : 'undo';
  const inProject = plan.destination === null;
  const entry: Entry = { id: newId(), kind, turnId, runId, change, files, inProject, parts, undoId, branch };
  const after = withEntry(journal.record, entry, Infinity);
  const pathsFrom = (owner: string | null): string[] => {
    const own = new Set(after.filter((each) => each.runId === owner).map(({ id }) => id));
    return [...new Set(parts.flatMap(({ id, paths }) => (own.has(id) ? paths : [])))];
  };
  const done = undoId ? 'redone' : 'undone';
  const moves: Move[] = [];
  const events = await keepReplaced(journal, folder, entry, step);
  // Only landings in this folder count. Work that reached the project through a parent is the parent's work.
  const standingOf = ({ id }: Run): Recorded[] => landingsOf(after, id).filter((each) => each.inProject === inProject);

  const afterUndo = async (run: Run, paths: string[]): Promise<Move | null> => {
    // A run becomes `undone` only when none of its landings is left. Until then its state does not change.
    if (standingOf(run).length > 0) return null;
    return move('undo', run, { state: 'undone' }, { change: await wholeWork(journal, folder, run), paths });
  };
  const returned: string[] = [];
  const wasReturned = new Set(journal.record.filter(({ isReturned }) => isReturned).map(({ id }) => id));
  /** Moves the parts that the write undoes or redoes into or out of the work that waits, where it can. */
  const moveParts = async (run: Run, paths: string[]): Promise<Omit<Receipt, 'entries'> | null> => {
    const own = ownLandings(after, run.id, inProject);
    if (undoId) {
      const back = own.filter(({ id, isReversed }) => !isReversed && wasReturned.has(id));
      const redone = afterRedo(run, paths);
      const now = { change: redone?.change ?? run.change, landing: redone?.landing ?? run.landing };
      return retakeParts(journal, folder, run, now, back);
    }
    const undone = own.filter(({ isReversed, isReturned }) => isReversed && !isReturned);
    // A run whose whole landing is taken back counts as undone, whatever it has landed in parts beside that.
    const isAllUndone = standingOf(run).length === 0 && undone.some(({ selected }) => !selected);
    if (!isUnlanded(run) || plan.givesUp || isAllUndone) return null;
    const undoneParts = undone.filter(({ selected }) => selected);
    const logged = await returnParts(journal, folder, run, undoneParts);
    if (logged) returned.push(...undoneParts.map(({ id }) => id));
    return logged;
  };
  for (const run of runsIn(journal, parts).map((id) => journal.run(id))) {
    const paths = pathsFrom(run.id);
    const inParts = await moveParts(run, paths);
    if (inParts) {
      moves.push(...inParts.moves);
      events.push(...inParts.events);
      continue;
    }
    const moved = undoId ? afterRedo(run, paths) : await afterUndo(run, paths);
    if (moved) moves.push(moved);
    if (moved && moved.landing.state !== run.landing.state && ['landed', 'undone'].includes(moved.landing.state))
      continue;
    const standing = listSome(pathsOf(standingOf(run).flatMap((each) => each.files)), PATHS_NAMED);
    const text = `From the app: the user has ${done} the work of run ${nameOf(run)} on ${listSome(paths, PATHS_NAMED)}. The folder now has its work on ${standing || 'no file'}.`;
    events.push(...listenersOf(journal, run).map((id) => notice(id, text)));
  }
  const edited = pathsFrom(null);
  if (edited.length > 0)
    events.push(notice(null, `From the app: the user has ${done} your edits to ${listSome(edited, PATHS_NAMED)}.`));
  if (kind === 'undo' && runId === null && workOfTurn(after, turnId).every((each) => each.files.length === 0))
    events.push({ type: 'turn_undone', turnId });
  return { entries: [returned.length > 0 ? { ...entry, returned } : entry], moves, events };
}

/** Returns the landings that make up a run's present work in one folder, whether or not they have been undone. */
function ownLandings(record: Ledger, runId: string, inProject: boolean): Recorded[] {
  return record.filter(
    (entry) => entry.kind === 'landing' && entry.runId === runId && entry.inProject === inProject && !entry.isReplaced,
  );
}

/** Returns the folder in which a conversation keeps the user's versions of files that an undo or a redo replaced. */
export function replacedFolder(home: string, conversationId: string): string {
  return join(home, 'replaced', conversationId);
}

/** Copies out the later edits that the user chose to overwrite, because Redo may not be there to bring them back. */
async function keepReplaced(
  journal: Journal,
  folder: ProjectFolder,
  { id, kind }: Entry,
  { base, files = [] }: Taken,
): Promise<EventBody[]> {
  const paths = files.filter(({ outcome }) => outcome === 'overlap').map(({ path }) => path);
  if (paths.length === 0) return [];
  const dir = join(replacedFolder(journal.home, journal.conversationId), id);
  await folder.copyOut(base, paths, dir);
  const message = `The ${kind} replaced later edits to ${listSome(paths)}. The files as they were are kept in ${dir}.`;
  return [{ type: 'warning', runId: null, problem: { message } }];
}

function notice(runId: string | null, text: string): EventBody {
  return { type: 'message', runId, origin: 'notice', text };
}

function afterRedo(run: Run, paths: string[]): Move | null {
  const { beforeUndo, landed } = run;
  if (landed.length > 0 || !beforeUndo) return null;
  return move(
    'redo',
    run,
    { ...beforeUndo.landing, applied: undefined },
    { change: beforeUndo.change ?? undefined, paths },
  );
}

/**
 * A follow-up, or the rest of a change, is measured from the run's earlier landings. Once those are undone, this
 * combines it all into one change, so that landing or resuming the run starts from the whole of its work.
 */
async function wholeWork(journal: Journal, folder: ProjectFolder, run: Run): Promise<Captured | undefined> {
  const { id, change, landing, landed } = run;
  const capturedAt = journal.eventsOf(id).findLast(({ type }) => type === 'run_captured')?.seq ?? 0;
  const inProject = landed.some((entry) => entry.inProject);
  const earlier = ownLandings(journal.record, id, inProject).filter(({ selected, isReturned, seq }) =>
    selected ? !isReturned : seq < capturedAt,
  );
  if (!change || earlier.length === 0) return undefined;
  const back = earlier.toReversed().map(({ selected, change: applied }) => {
    const { base, result } = selected ?? applied;
    return { base: result, result: base };
  });
  const base = await applyAll(folder, change.base, back);
  if (!base) return undefined;
  const takesBack = [change, ...earlier.map(({ selected }) => selected)].flatMap((each) => each?.takesBack ?? []);
  const result = landing.followUpDiscarded ? change.base : change.result;
  return withTrees(folder, { ...change, takesBack }, { base, result });
}
