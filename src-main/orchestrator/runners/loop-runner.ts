import type { Approval } from '../../../src-shared/log/events';
import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { reportRoom } from '../../loop/context';
import { runLoop } from '../../loop/loop';
import type { Setup } from '../../loop/run';
import type { Models } from '../../models/models';
import { Jobs } from '../../tools/jobs';
import type { RunFolder } from '../../tools/run-folder';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import { type Integrations, usesServers } from '../prompts/integrations';
import type { Prompts } from '../prompts/prompts';
import { brief } from '../runs/briefing';
import type { Parent } from '../runs/delegation/parent';
import { awaitedBatches, deliverReports, idsOf, waitUnlessAddressed } from '../runs/delivery';
import { endIfInsisting, holdToDepth } from '../runs/refusals';
import type { Scheduler } from '../runs/scheduler';
import type { Steering } from '../runs/steering';
import { checkOutput } from '../runs/structured-output';
import type { Job, Runner } from './runner';
import { summaryChecker } from './summary-check';
import type { Toolbox } from './toolbox';

interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  steering: Steering;
  models: Models;
  toolbox: Toolbox;
  prompts: Prompts;
  integrations: Integrations;
}

/** Does a subagent's work with Muster's own loop. */
export class LoopRunner implements Runner {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  async run({ spec: run, workspace, transcript, signal, budget, idle }: Job): Promise<string> {
    const { journal, project, scheduler, steering, models, toolbox, prompts, integrations } = this.#uses;
    this.#warnIfUnpriced(run);
    workspace.waits.keepOutOf(budget);
    const { queueing } = workspace.waits;
    await using jobs = new Jobs(
      async () => (await workspace.terminal()).another(),
      (ending) => transcript.append({ type: 'job_ended', runId: run.id, ...ending }),
    );
    const folder = async (): Promise<RunFolder> => toolbox.folder(await workspace.files(), run.sealedFiles);
    const self: Parent = {
      id: run.id,
      depth: run.depth,
      model: () => run.model,
      toolNames: () => tools().map(({ name }) => name),
      async folder() {
        if (self.toolNames().includes('read_file')) return folder();
        throw new ProblemError('you cannot name a file, because you cannot read files.');
      },
      reportLimit: () => reportRoom(setup(), models.describe(run.model).contextWindow),
      idle,
    };
    const delegates = run.tools.some((name) => name.startsWith('subagent'));
    const setupWith = await prompts.forSubagent(run);
    const tools = toolbox.forSubagent(run, self, (command) => workspace.warningAfter(command));
    const setup = (): Setup => setupWith(tools());
    const checkSummary = summaryChecker(journal, run);

    if (usesServers(run)) await integrations.awaitServers(signal);
    if (run.role?.name === 'researcher') integrations.offerSearch();
    if (run.steps === 0) brief(journal, run, self.reportLimit());
    else if (delegates && !signal.aborted) steering.resumeChildren(run.id);
    const answer = await runLoop({
      transcript,
      models,
      signal,
      setup,
      compactAt: () => project.settings().context.compactAtTokens,
      access: {
        folder,
        terminal: () => workspace.terminal(),
        shellKind: () => project.shell().kind,
        jobs,
        queueing,
        change: (_paths, act) => act(),
        approve,
      },
      onQueued: (admitted) => void budget.pauseFor(admitted),
      beforeRequest: () => budget.holdToBudgets(),
      beforeHistory: () => prompts.tellInstructions(run.id, run.model, workspace.dir),
      beforeStep() {
        budget.check();
        if (!delegates) return holdToDepth(journal, run, project.settings().delegation.maxDepth);
        endIfInsisting(journal, run.id);
        deliverReports(journal, scheduler, self);
      },
      async beforeEnd(reply) {
        const awaited = delegates ? awaitedBatches(journal, run.id).flat() : [];
        if (awaited.length === 0) return checkSummary(reply);
        await idle(waitUnlessAddressed(journal, run.id, scheduler.settled(idsOf(awaited)), signal));
        deliverReports(journal, scheduler, self);
      },
    });
    const checked = run.outputSchema && checkOutput(run.outputSchema, answer);
    return checked && 'json' in checked ? checked.json : answer;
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

/** A subagent's changes and commands stay in its own workspace, so they need no approval. Anything else is refused. */
async function approve({ kind, subject }: Omit<Approval, 'id'>): Promise<void> {
  if (kind === 'change' || kind === 'command') return;
  throw new ProblemError(
    `Refused: ${subject} needs the user's approval, and a subagent cannot ask. Say so in your summary.`,
  );
}
