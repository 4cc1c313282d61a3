import type { Choices, FilePreview, Undoing } from '../../../../src-shared/log/record';
import { ProblemError } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import type { MergedInSteps } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import type { Workspaces } from '../../runs/work/workspaces';
import { nameOfBranch } from '../landing-warnings';
import type { Landings } from '../landings';
import { type Receipt, writeRecorded } from '../receipts';
import { otherBranchOf, type Plan, planRedo, planUndo, previewPlan, runsIn } from './undo-plan';
import { receiptOfUndo } from './undo-receipt';

type UndoRequest = Undoing & { choices?: Choices };

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  landings: Landings;
}

/** Takes back, and brings back, what runs have landed and the main agent has edited. */
export class Undo {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Undoes or redoes the work of a run or a turn, as one write that is whole or absent. */
  async apply(request: UndoRequest, signal: AbortSignal): Promise<void> {
    const { journal, project, workspaces, landings } = this.#uses;
    if ('runId' in request) landings.requireIdle(journal.run(request.runId));
    const plan = this.#planFor(request);
    const nothing = `Nothing was ${request.redo ? 'redone' : 'undone'}`;
    if (plan.parts.length === 0) throw new ProblemError(`${nothing}, because ${whyNothingIsChosen(plan, request)}`);
    const receiptOf = async ({ steps: [step], ...whole }: MergedInSteps): Promise<Receipt> => {
      const branch = request.choices ? undefined : await otherBranchOf(project.folder(), plan);
      if (branch !== undefined) {
        throw new ProblemError(
          `${nothing}, because the branch has changed: it was undone on ${nameOfBranch(branch)}. Switch back, tick the files in the window, or add --anyway.`,
        );
      }
      const receipt = await receiptOfUndo(journal, project.folder(), plan, step ?? whole);
      const done = receipt.entries.flatMap(({ parts = [] }) => parts);
      if (done.some(({ paths }) => paths.length > 0) || plan.parts.every(({ paths }) => paths.length === 0))
        return receipt;
      throw new ProblemError(
        `${nothing}, because the files are already as that would leave them, or are gone. If you have stashed them or switched branches, try again when they are back. To count them as done, tick them in the window, or add --anyway.`,
      );
    };

    const outcome = await landings.alone(runsIn(journal, plan.parts), async () =>
      writeRecorded(journal, await workspaces.folderOf(plan.destination), [plan.reversal], { signal }, receiptOf),
    );
    if (outcome.kind === 'conflict') throw new ProblemError(`${nothing}. ${outcome.detail}`);
    if (outcome.kind === 'overlap') {
      throw new ProblemError(
        `${nothing}, because later edits to ${listSome(outcome.paths)} overlap it and would be lost. Undo those first, or choose for each file in the window.`,
      );
    }
  }

  async preview(request: UndoRequest): Promise<FilePreview[]> {
    return (await previewPlan(this.#uses, this.#planFor(request, 'all'))).files;
  }

  async diff(request: UndoRequest, path: string): Promise<string> {
    const plan = this.#planFor(request, 'all');
    const reverses = plan.reversal.reverses.map((each) => ({
      ...each,
      paths: each.paths.filter((other) => other === path),
    }));
    const change = await previewPlan(this.#uses, { ...plan, reversal: { reverses, restore: [] } });
    return this.#uses.project.folder().diff(change);
  }

  #planFor(request: UndoRequest, wish: Choices | 'all' = request.choices ?? {}): Plan {
    return request.redo ? planRedo(this.#uses, request, wish) : planUndo(this.#uses, request, wish);
  }
}

function whyNothingIsChosen({ doubts }: Plan, { choices }: UndoRequest): string {
  if (choices) return 'no file was chosen.';
  return `${listSome([...doubts.keys()])} changed while a command ran, which may have been your own doing. Choose the files to undo.`;
}
