import type { EventBody } from '../../../../src-shared/log/events';
import { type Entry, pathsOf } from '../../../../src-shared/log/record';
import { isUnlanded, type Landing, type Run, type Selected } from '../../../../src-shared/log/runs';
import { nameLanded } from '../../../../src-shared/log/selected-words';
import { listSome } from '../../../../src-shared/text';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import { nameOf } from '../../runs/dependencies';
import type { Receipt } from '../receipts';
import { listenersOf, move, restDiscarded } from '../transitions';
import { reworkAfter, type Split, warningFor } from './part';

const PATHS_NAMED = 20;

/** What would have been logged if the part were all of the run's work. */
interface Written {
  entry: Entry;
  landing: Landing;
  /** The files in which a conflict was settled for one side. */
  settled: readonly string[];
}

/** Returns what is to be logged when a part is written. The rest becomes the run's change in the same transaction. */
export async function receiptOfPart(
  journal: Journal,
  folder: ProjectFolder,
  run: Run,
  { selection, part, rest }: Split,
  written: Written,
): Promise<Receipt> {
  const { verification, unverified, inProject, note } = written.landing;
  const selected: Selected = { ...selection, state: 'landed', verification, note };
  const entry = { ...written.entry, selected: { base: part.base, result: part.result, takesBack: part.takesBack } };
  const landing = isUnlanded(run)
    ? waitingRest(run, rest, written)
    : restDiscarded(rest, { verification, unverified, inProject });
  const paths = pathsOf(landing.state === 'landed' ? entry.files : rest.files);

  const left = pathsOf(rest.files);
  const how = [
    `${nameLanded([entry], left, PATHS_NAMED)}${unverified ? ', unverified' : ''}.`,
    note,
    `The rest, in ${listSome(left, PATHS_NAMED)}, has not landed.`,
  ];
  return {
    entries: [entry],
    moves: [move('landPart', run, { ...landing, selected }, { change: rest, paths })],
    events: [
      ...(await reworkAfter(journal, folder, run.id, [part])),
      ...noticesOfPart(journal, run, 'landed', how.filter(Boolean).join(' ')),
    ],
  };
}

/** Tells those who have the run's report, and the run itself, which reads it if it is resumed. */
export function noticesOfPart(journal: Journal, run: Run, done: string, detail: string): EventBody[] {
  return [...listenersOf(journal, run), run.id].map((runId) => {
    const whose = runId === run.id ? 'your work' : `the work of run ${nameOf(run)}`;
    const text = `From the app: the user has ${done} part of ${whose}: ${detail}`;
    return { type: 'message', runId, origin: 'notice', text };
  });
}

/**
 * Landing the rest gives the same files that landing the whole would have, so what is known of the whole still holds.
 * That is not so once a side has been taken. And after an unverified part, a failure need not be the rest's fault.
 */
function waitingRest(run: Run, rest: Split['rest'], { landing: part, settled }: Written): Landing {
  const { landing } = run;
  const warning = warningFor(run, rest);
  const pending: Landing = { state: 'pending', held: landing.held, warning };
  if (landing.state === 'conflict') {
    const left = new Set(pathsOf(rest.files)).difference(new Set(settled));
    const conflicts = landing.conflicts?.filter((path) => left.has(path)) ?? [];
    if (conflicts.length === 0) return pending;
    const note = conflicts.length === landing.conflicts?.length ? landing.note : undefined;
    return { state: 'conflict', conflicts, note, warning };
  }
  if (settled.length > 0 || (landing.state === 'verify_failed' && part.unverified)) return pending;
  return { ...landing, warning };
}
