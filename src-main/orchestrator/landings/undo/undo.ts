import { type Choices, type FilePreview, type Undoing, workOfTurn } from '../../../../src-shared/log/record';
import { ProblemError } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import type { MergedInSteps } from '../../../worktrees/worktrees';
import type { Conversation } from '../../conversation/conversation';
import { STOPPED_BY_USER } from '../../runs/scheduler';
import { folderOf } from '../../runs/work/run-workspace';
import type { Team } from '../../team';
import { nameOfBranch } from '../landing-warnings';
import { type Receipt, writeRecorded } from '../receipts';
import { otherBranchOf, type Plan, planRedo, planUndo, rehearse, runsIn } from './undo-plan';
import { receiptOfUndo } from './undo-receipt';

type UndoRequest = Undoing & { choices?: Choices };

function planFor(team: Team, request: UndoRequest, wish: Choices | 'all' = request.choices ?? {}): Plan {
  return request.redo ? planRedo(team, request, wish) : planUndo(team, request, wish);
}

/** Undoes or redoes the work of a run or a turn, as one write that is whole or absent. */
export async function undo(team: Team, request: UndoRequest, signal: AbortSignal): Promise<void> {
  if ('runId' in request) team.landings.requireIdle(team.journal.run(request.runId));
  const plan = planFor(team, request);
  const nothing = `Nothing was ${request.redo ? 'redone' : 'undone'}`;
  if (plan.parts.length === 0) throw new ProblemError(`${nothing}, because ${whyNothingIsChosen(plan, request)}`);
  const receiptOf = async ({ steps: [step], ...whole }: MergedInSteps): Promise<Receipt> => {
    const branch = request.choices ? undefined : await otherBranchOf(team, plan);
    if (branch !== undefined) {
      throw new ProblemError(
        `${nothing}, because the branch has changed: it was undone on ${nameOfBranch(branch)}. Switch back, tick the files in the window, or add --anyway.`,
      );
    }
    const receipt = await receiptOfUndo(team, plan, step ?? whole);
    const done = receipt.entries.flatMap(({ parts = [] }) => parts);
    if (done.some(({ paths }) => paths.length > 0) || plan.parts.every(({ paths }) => paths.length === 0))
      return receipt;
    throw new ProblemError(
      `${nothing}, because the files are already as that would leave them, or are gone. If you have stashed them or switched branches, try again when they are back. To count them as done, tick them in the window, or add --anyway.`,
    );
  };

  const outcome = await team.landings.alone(runsIn(team, plan.parts), async () =>
    writeRecorded(team, await folderOf(team, plan.destination), [plan.reversal], { signal }, receiptOf),
  );
  if (outcome.kind === 'conflict') throw new ProblemError(`${nothing}. ${outcome.detail}`);
  if (outcome.kind === 'overlap') {
    throw new ProblemError(
      `${nothing}, because later edits to ${listSome(outcome.paths)} overlap it and would be lost. Undo those first, or choose for each file in the window.`,
    );
  }
}

function whyNothingIsChosen({ doubts }: Plan, { choices }: UndoRequest): string {
  if (choices) return 'no file was chosen.';
  return `${listSome([...doubts.keys()])} changed while a command ran, which may have been your own doing. Choose the files to undo.`;
}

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
      await undo(conversation, request, signal);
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

export async function previewUndo(team: Team, request: UndoRequest): Promise<FilePreview[]> {
  return (await rehearse(team, planFor(team, request, 'all'))).files;
}

export async function diffOfUndo(team: Team, request: UndoRequest, path: string): Promise<string> {
  const plan = planFor(team, request, 'all');
  const reverses = plan.reversal.reverses.map((each) => ({
    ...each,
    paths: each.paths.filter((other) => other === path),
  }));
  return team.project().diff(await rehearse(team, { ...plan, reversal: { reverses, restore: [] } }));
}
