import { z } from 'zod';
import type { EventBody } from '../../../src-shared/log/events';
import { allows, hasLandedPart, takesBackWarning, type Transition } from '../../../src-shared/log/landing-states';
import { pathsOf } from '../../../src-shared/log/record';
import { quotedName } from '../../../src-shared/log/run-names';
import {
  type Captured,
  capturedSchema,
  filesOfRun,
  isActive,
  isGivenUp,
  isUnlanded,
  type Landing,
  landingSchema,
  type Run,
} from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';
import type { Journal } from '../conversation/journal';
import { nameOf } from '../runs/dependencies';
import { describeLanding } from '../runs/reports';

/** A move is a run's new landing state. `paths` are the files that its notice names, if those are not the run's own. */
export const moveSchema = z.object({
  runId: z.string(),
  landing: landingSchema,
  change: capturedSchema.optional(),
  paths: z.array(z.string()).optional(),
});
export type Move = z.infer<typeof moveSchema>;

/** Makes a move, and checks it against the table of transitions. A move that the table lacks is a bug. */
export function move(
  transition: Transition,
  run: Run,
  landing: Landing,
  rest: Pick<Move, 'change' | 'paths'> = {},
): Move {
  if (!allows(transition, run.landing.state, landing.state))
    throw new Error(`The landing of run ${run.id} cannot ${transition} from ${run.landing.state} to ${landing.state}.`);
  return { runId: run.id, landing, ...rest };
}

/** Returns the move that gives up a run's latest work. If the run has landed work before, its state stays `landed`. */
export function discarding(journal: Journal, run: Run, rest: Pick<Landing, 'note' | 'verification'> = {}): Move {
  if (run.landed.length === 0) return move('discard', run, { state: 'discarded', ...rest });
  const paths = pathsOf(run.landed.flatMap(({ files }) => files));
  if (hasLandedPart(run) && run.change) {
    const unverified = run.landed.some((entry) => entry.unverified) || undefined;
    const { state, verification } = run.landing.selected ?? {};
    const landing = restDiscarded(run.change, {
      verification: state === 'landed' ? verification : undefined,
      unverified,
      inProject: run.landed.at(-1)?.inProject,
    });
    return move('dropFollowUp', run, landing, { paths });
  }
  const { verification, unverified, inProject } = lastLogged(journal, run.id, 'landed') ?? {};
  const dropped = listSome(pathsOf(filesOfRun(run)));
  const note = `Its follow-up in ${dropped} was discarded. Its earlier work stays.`;
  const landing = { state: 'landed', verification, unverified, inProject, followUpDiscarded: true, note } as const;
  return move('dropFollowUp', run, landing, { paths });
}

/** Returns the landing of a run of which a part has landed, and whose `rest` is given up. */
export function restDiscarded(
  rest: Captured,
  landed: Pick<Landing, 'verification' | 'unverified' | 'inProject'>,
): Landing {
  const note = `Only part of it has landed. The rest, in ${listSome(pathsOf(rest.files))}, was discarded.`;
  return { state: 'landed', ...landed, followUpDiscarded: true, note };
}

/** Logs the moves, `others` and the parents' notices in one transaction. Work that built on lost work is then held. */
export function logMoves(journal: Journal, moves: readonly Move[], others: readonly EventBody[] = []): void {
  journal.appendAll([...others, ...moves.flatMap((each) => eventsOf(journal, each))]);
  for (const { runId } of moves) {
    if (!isDropped(journal.run(runId))) continue;
    const held = builtOn(journal, runId).map((above) =>
      move('wait', above, holdOf(journal, above, false) ?? { state: 'pending' }),
    );
    if (held.length > 0) logMoves(journal, held);
  }
}

/** Logs why a run's work has not landed. All other changes of state come with a write to the folder, or a discard. */
export function recordWait(journal: Journal, runId: string, landing: Landing): void {
  const run = journal.run(runId);
  const transition = landing.state === 'conflict' ? 'collide' : landing.state === 'verify_failed' ? 'fail' : 'wait';
  const warning = landing.warning ?? (run.change ? takesBackWarning(run.change) : undefined);
  logMoves(journal, [move(transition, run, warning ? { ...landing, warning } : landing)]);
}

/** Returns the ended runs whose work waits to land, and was made on top of this run's work. */
export function builtOn(journal: Journal, runId: string): Run[] {
  return journal.runsWhere((run) => !isActive(run) && isUnlanded(run) && !!run.change?.builtOn.includes(runId));
}

/** Returns the landing that says why the run cannot land yet, or null when everything that it built on has landed. */
export function holdOf(journal: Journal, run: Run, approved: boolean): Landing | null {
  const below = journal.builtOn(run);
  const { warning } = run.landing;
  const gone = below.find(isDropped);
  if (gone) {
    const what = hasLandedPart(gone) ? 'part of which' : 'whose follow-up';
    const how = gone.landing.followUpDiscarded ? `${what} was discarded` : `which was ${gone.landing.state}`;
    return { state: 'pending', held: true, warning, note: `Held: it built on ${quotedName(gone)}, ${how}.` };
  }
  const waiting = below.find(isUnlanded);
  if (!waiting) return null;
  return { state: 'pending', approved, warning, note: `It lands after ${quotedName(waiting)}, which it built on.` };
}

/** Whether any of the run's latest work has been given up. */
export function isDropped(run: Run): boolean {
  return isGivenUp(run) || run.landing.followUpDiscarded === true;
}

function lastLogged(journal: Journal, runId: string, state?: Landing['state']): Landing | undefined {
  return journal
    .eventsOf(runId)
    .flatMap((event) => (event.type === 'landing_changed' ? [event.landing] : []))
    .findLast((landing) => state === undefined || landing.state === state);
}

function eventsOf(journal: Journal, { runId, landing, change, paths }: Move): EventBody[] {
  const run = journal.run(runId);
  const changed = { type: 'landing_changed', runId, landing, change } as const;
  // A capture changes the state without a notice, so the parent may know only the last state that was logged.
  const told = lastLogged(journal, runId) ?? run.landing;
  const isNews =
    [run.landing, told].some(({ state }) => state !== landing.state) || landing.warning !== run.landing.warning;
  if (!isNews) return [changed];
  const files = listSome(paths ?? pathsOf(filesOfRun(run)));
  const text = `From the app: the work of run ${nameOf(run)}${files && ` on ${files}`} is now ${describeLanding(landing)}${leftWithout(journal, run, landing)}`;
  return [
    changed,
    ...listenersOf(journal, run).map((id) => ({ type: 'message', runId: id, origin: 'notice', text }) as const),
  ];
}

/** Returns whom to tell of a landing: a parent that has had the report, and the main agent if the parent has ended. */
export function listenersOf(journal: Journal, { parentId, delivered }: Run): (string | null)[] {
  const isOrphan = parentId !== null && !isActive(journal.run(parentId));
  return [...(delivered ? [parentId] : []), ...(isOrphan ? [null] : [])];
}

/** When a run is being undone, this names the landed work that was verified only together with it. */
function leftWithout(journal: Journal, { landing }: Run, next: Landing): string {
  if (next.state !== 'undone' || landing.state !== 'landed' || !landing.verification) return '';
  const others = (landing.together?.runIds ?? []).filter((id) => journal.run(id).landed.length > 0);
  return others.length > 0 ? `. The work of ${listSome(others)} was verified only together with it.` : '';
}
