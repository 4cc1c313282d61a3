import { type Entry, pathsOf } from '../../../src-shared/log/record';
import { isActive, isUnlanded, type Landing, type Run, type Verification } from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';
import { newId } from '../../storage/ids';
import type { ProjectFolder, Taken } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import type { Split } from './parts/part';
import { receiptOfPart } from './parts/part-receipt';
import type { Receipt } from './receipts';
import { discarding, move, type Move } from './transitions';
import { landedNote } from './verify/verdicts';

/** The circumstances in which a run's work lands. */
export interface Passage {
  inProject: boolean;
  /** This is `skipped` when the project has a verify command and the user has overruled it. */
  verification: Verification | 'skipped' | undefined;
  side?: 'user' | 'subagent';
  /** The other runs whose work was verified with this run's, or was asked to land with it. */
  together: string[];
  /** The turn in which an agent asked for the landing. Without it, the turn that did the work counts. */
  turnId?: string;
  split?: Split;
}

/** Returns the other attempts at a run's task. */
export function rivalsOf(journal: Journal, { id, group }: Run): Run[] {
  if (group?.kind !== 'attempts') return [];
  return journal.runsWhere(
    (other) => other.id !== id && other.group?.kind === 'attempts' && other.group.id === group.id,
  );
}

/** Returns the moves that discard losing attempts. Their changes are kept, so that the user can still pick one. */
export function settingAside(journal: Journal, runs: readonly Run[]): Move[] {
  return runs
    .filter((run) => isUnlanded(run) && !isActive(run) && run.landed.length === 0)
    .map((run) =>
      discarding(journal, run, { note: 'Another attempt was chosen.', verification: run.landing.verification }),
    );
}

/** Returns what is to be logged when a run's work is written. */
export async function receiptOfLanding(
  journal: Journal,
  folder: ProjectFolder,
  run: Run,
  step: Taken,
  passage: Passage,
): Promise<Receipt> {
  const change = { base: step.base, result: step.result };
  const { inProject, verification, together, split } = passage;
  const [files, branch] = await Promise.all([folder.files(change), folder.head()]);
  const paths = pathsOf(files);
  const unverified =
    (verification !== undefined && (verification === 'skipped' || verification.outcome !== 'passed')) || undefined;
  const known = split ? undefined : run.landing.verification;
  const overruled = known?.outcome === 'passed' ? undefined : known;
  const note = [describeSide(passage, step, paths), landedNote(verification, inProject ? paths : [])];
  const landing: Landing = {
    state: 'landed',
    applied: change,
    inProject,
    verification: verification === 'skipped' ? overruled : verification,
    unverified,
    together: together.length > 0 ? { runIds: together } : undefined,
    note: note.filter(Boolean).join(' ') || undefined,
  };
  const turnId = passage.turnId ?? journal.spending.payer(run.id);
  const entry: Entry = {
    id: newId(),
    kind: 'landing',
    turnId,
    runId: run.id,
    change,
    files,
    inProject,
    unverified,
    branch,
  };
  const own = split
    ? await receiptOfPart(journal, folder, run, split, { entry, landing, settled: step.settled ?? [] })
    : { entries: [entry], moves: [move('land', run, landing, { paths })], events: [] };
  return { ...own, moves: [...own.moves, ...settingAside(journal, rivalsOf(journal, run))] };
}

function describeSide({ side }: Passage, { settled = [] }: Taken, written: readonly string[]): string | undefined {
  const where = `Where it conflicted, in ${listSome(settled)}`;
  if (settled.length > 0 && side === 'subagent') return `${where}, its lines replaced the folder's.`;
  const kept = settled.length > 0 ? `${where}, the folder's lines were kept, and its own did not land.` : undefined;
  if (written.length > 0) return kept;
  return kept ? `${kept} Nothing was written.` : 'Nothing was written, because the folder already had all of it.';
}

export function joinReceipts(receipts: readonly Receipt[]): Receipt {
  return {
    entries: receipts.flatMap(({ entries }) => entries),
    moves: receipts.flatMap(({ moves }) => moves),
    events: receipts.flatMap(({ events }) => events),
  };
}
