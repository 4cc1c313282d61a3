import { type Choices, workOfTurn } from '../../../src-shared/log/record';
import { STOPPED_BY_USER } from '../runs/scheduler';
import type { Conversation } from './conversation';

/** Stops all that is still at work for a turn, so that none of it lands afterwards, and then undoes the turn. */
export async function undoTurn(
  conversation: Conversation,
  request: { turnId: string; choices?: Choices },
): Promise<void> {
  const { journal, scheduler } = conversation;
  const { turnId } = request;
  const ownRuns = (): string[] => {
    const landed = new Set(workOfTurn(journal.record, turnId).map(({ runId }) => runId));
    return journal.runsWhere(({ id }) => journal.spending.payer(id) === turnId || landed.has(id)).map(({ id }) => id);
  };
  const isLatest = journal.spending.turnId === turnId;
  await conversation.command((signal) =>
    conversation.quietly(async () => {
      if (isLatest && conversation.main.busy) await conversation.main.stop(STOPPED_BY_USER);
      await Promise.all([scheduler.stopSome(ownRuns, STOPPED_BY_USER), stopJobs(conversation, turnId)]);
      await conversation.undo.apply(request, signal);
    }),
  );
}

async function stopJobs({ journal, main }: Conversation, turnId: string): Promise<void> {
  const turns = journal.all('turn_started');
  const own = main.background
    .list()
    .filter(({ startedAt }) => turns.findLast(({ at }) => at <= startedAt)?.turnId === turnId);
  await Promise.all(own.map(({ id }) => main.background.stop(id)));
}
