import type { Approval } from '../../../src-shared/log/events';
import type { Reply } from '../../../src-shared/log/messages';
import { ProblemError } from '../../../src-shared/problem';
import type { LoopOptions, Setup } from '../../loop/run';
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
import type { Job } from './runner';
import { summaryChecker } from './summary-check';
import type { Toolbox } from './toolbox';

export interface DutyUses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  steering: Steering;
  toolbox: Toolbox;
  prompts: Prompts;
  integrations: Integrations;
}

/** What every runner does for a subagent, whoever does the work. Disposing of it ends the run's background jobs. */
export interface Duties extends AsyncDisposable {
  setup(this: void): Setup;
  access: LoopOptions['access'];
  /** Throws when the run has reached a limit. */
  checkLimits(this: void): void;
  deliverReports(this: void): void;
  /** Waits for the run's children, and checks its summary. The run goes on if this appends a message. */
  beforeEnd(this: void, reply: Reply): Promise<void>;
  summaryOf(answer: string): string;
}

/** Gives the run its task, or resumes its children. `reportRoom` is how many characters its reports may take. */
export async function beginJob(uses: DutyUses, job: Job, reportRoom: (setup: Setup) => number): Promise<Duties> {
  const { journal, project, scheduler, steering, toolbox, prompts, integrations } = uses;
  const { spec: run, workspace, transcript, signal, budget, idle } = job;
  workspace.waits.keepOutOf(budget);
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
    reportLimit: () => reportRoom(setup()),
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

  const jobs = new Jobs(
    async () => (await workspace.terminal()).another(),
    (ending) => transcript.append({ type: 'job_ended', runId: run.id, ...ending }),
  );
  return {
    setup,
    access: {
      folder,
      terminal: () => workspace.terminal(),
      shellKind: () => project.shell().kind,
      jobs,
      queueing: workspace.waits.queueing,
      change: (_paths, act) => act(),
      approve,
    },
    checkLimits() {
      budget.check();
      if (delegates) endIfInsisting(journal, run.id);
      else holdToDepth(journal, run, project.settings().delegation.maxDepth);
    },
    deliverReports() {
      if (delegates) deliverReports(journal, scheduler, self);
    },
    async beforeEnd(reply) {
      const awaited = delegates ? awaitedBatches(journal, run.id).flat() : [];
      if (awaited.length === 0) return checkSummary(reply);
      await idle(waitUnlessAddressed(journal, run.id, scheduler.settled(idsOf(awaited)), signal));
      deliverReports(journal, scheduler, self);
    },
    summaryOf(answer) {
      const checked = run.outputSchema && checkOutput(run.outputSchema, answer);
      return checked && 'json' in checked ? checked.json : answer;
    },
    [Symbol.asyncDispose]: () => jobs[Symbol.asyncDispose](),
  };
}

/** A subagent's changes and commands stay in its own workspace, so they need no approval. Anything else is refused. */
async function approve({ kind, subject }: Omit<Approval, 'id'>): Promise<void> {
  if (kind === 'change' || kind === 'command') return;
  throw new ProblemError(
    `Refused: ${subject} needs the user's approval, and a subagent cannot ask. Say so in your summary.`,
  );
}
