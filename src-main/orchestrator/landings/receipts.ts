import { z } from 'zod';
import type { Change } from '../../../src-shared/log/changes';
import { eventBodySchema } from '../../../src-shared/log/events';
import { entrySchema } from '../../../src-shared/log/record';
import type { Folder, LandOptions, LandOutcome, MergedInSteps, Step } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import { logMoves, moveSchema } from './transitions';

/** A receipt holds everything that is to be logged once a write is complete. */
const receiptSchema = z.object({
  entries: z.array(entrySchema),
  moves: z.array(moveSchema),
  /** Notices and announcements, which follow the entries. */
  events: z.array(eventBodySchema),
});
export type Receipt = z.infer<typeof receiptSchema>;

/**
 * This is the only way in which the orchestrator writes to a folder. The receipt is saved in the store's pending
 * landing before any file is touched, so that after a crash the log gets exactly what it would have got.
 */
export async function writeRecorded(
  journal: Journal,
  folder: Folder,
  steps: readonly Step[],
  options: Omit<LandOptions, 'id'>,
  receiptOf: (merged: MergedInSteps) => Promise<Receipt>,
): Promise<LandOutcome> {
  let receipt: Receipt = { entries: [], moves: [], events: [] };
  const id = async (merged: MergedInSteps): Promise<string> => {
    receipt = await receiptOf(merged);
    return `receipt-${journal.conversationId}-${JSON.stringify(receipt)}`;
  };
  const outcome = await folder.landTogether(steps, { ...options, id });
  if (outcome.kind !== 'landed') return outcome;
  logReceipt(journal, receipt);
  await outcome.acknowledge();
  return outcome;
}

function logReceipt(journal: Journal, { entries, moves, events }: Receipt): void {
  if (journal.record.some(({ id }) => id === entries[0]?.id)) return;
  logMoves(journal, moves, [{ type: 'applied', entries }, ...events]);
}

/** Version 1 saved no receipt, but only the action and the id of the run or the turn. */
const partsSchema = z.tuple([z.enum(['receipt', 'land', 'undo', 'turn']), z.string(), z.string()]);
type Parts = z.infer<typeof partsSchema>;

/** Splits the id of a pending landing into its action, the conversation's id, and the rest. */
export function readLandingId(id: string): Parts | undefined {
  return partsSchema.safeParse(/^(\w+)-(\w+)-([^]*)$/.exec(id)?.slice(1)).data;
}

/** Logs a write that was complete on disk when its process died, unless the log already has it. */
export function recordRecovered(journal: Journal, [action, , rest]: Parts, applied: Change): void {
  if (action === 'receipt') return logReceipt(journal, receiptSchema.parse(JSON.parse(rest)));
  if (action === 'turn') {
    const runs = journal.runsWhere(
      ({ turnId, landed }) => turnId === rest && landed.some(({ inProject }) => inProject),
    );
    logMoves(
      journal,
      runs.map(({ id }) => ({ runId: id, landing: { state: 'undone' } })),
    );
    return journal.append({ type: 'turn_undone', turnId: rest });
  }
  const standing = journal.runs.get(rest)?.landed.at(-1)?.change;
  if (action === 'undo' && standing) logMoves(journal, [{ runId: rest, landing: { state: 'undone' } }]);
  if (action === 'land' && standing?.result !== applied.result)
    logMoves(journal, [{ runId: rest, landing: { state: 'landed', applied } }]);
}
