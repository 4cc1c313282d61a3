import type { Run } from '../../../src-shared/log/runs';
import { reportRoom } from '../../loop/context';
import { runLoop } from '../../loop/loop';
import type { Models } from '../../models/models';
import { beginJob, type DutyUses } from './duties';
import type { Job, Runner } from './runner';

interface Uses extends DutyUses {
  models: Models;
}

/** Does a subagent's work with Muster's own loop. */
export class LoopRunner implements Runner {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  async run(job: Job): Promise<string> {
    const { project, models, prompts } = this.#uses;
    const { spec: run, workspace, transcript, signal, budget } = job;
    this.#warnIfUnpriced(run);
    await using duties = await beginJob(this.#uses, job, (setup) =>
      reportRoom(setup, models.describe(run.model).contextWindow),
    );
    const answer = await runLoop({
      transcript,
      models,
      signal,
      setup: duties.setup,
      compactAt: () => project.settings().context.compactAtTokens,
      access: duties.access,
      onQueued: (admitted) => void budget.pauseFor(admitted),
      beforeRequest: () => budget.holdToBudgets(),
      beforeHistory: () => prompts.tellInstructions(run.id, run.model, workspace.dir),
      beforeStep() {
        duties.checkLimits();
        duties.deliverReports();
      },
      beforeEnd: duties.beforeEnd,
    });
    return duties.summaryOf(answer);
  }

  #warnIfUnpriced({ id, model }: Run): void {
    const { journal, project, models } = this.#uses;
    const { budgetUsd, runBudgetUsd } = project.settings().delegation;
    if ((budgetUsd ?? runBudgetUsd) === null || models.describe(model).price !== null) return;
    journal.warn(
      id,
      `The price of ${model} is unknown, so a budget in dollars cannot hold it. Set a budget in tokens.`,
    );
  }
}
