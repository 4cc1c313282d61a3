import type { Reply } from '../../../../src-shared/log/messages';
import { messageOf, ProblemError, problemOf } from '../../../../src-shared/problem';
import { logFault } from '../../../common/diagnostics';
import { Compactor } from '../../../loop/compaction';
import { reportRoom } from '../../../loop/context';
import { type Entry, hasUnread, historyOf } from '../../../loop/history';
import { runLoop } from '../../../loop/loop';
import type { Asker, Ending, Setup } from '../../../loop/run';
import type { Models } from '../../../models/models';
import type { RunFolder } from '../../../tools/run-folder';
import { requireNoCaller } from '../../callers/presence';
import { SERVED_REPORT_LIMIT } from '../../outside/served-calls';
import type { OpenProject } from '../../projects/open-project';
import { type Integrations, triedWeb } from '../../prompts/integrations';
import type { Prompts } from '../../prompts/prompts';
import type { Toolbox } from '../../runners/toolbox';
import type { Parent } from '../../runs/delegation/parent';
import { deliverReports, readyReports } from '../../runs/delivery';
import type { ModelChoice } from '../../runs/model-choice';
import { endIfInsisting } from '../../runs/refusals';
import { type Scheduler, STOPPED_BY_USER } from '../../runs/scheduler';
import type { Journal } from '../journal';
import { MainAccess } from './main-access';
import type { MainJobs } from './main-jobs';
import { Changed, type OutsideMain } from './outside-main';

/** The main agent may take this many steps in one turn. The limit ends a model that never stops calling tools. */
const MAX_STEPS = 200;

/** Returns a test of whether a message or a report has come since this call. What a Stop left unread does not count. */
function watchInbox(journal: Journal, scheduler: Scheduler): () => boolean {
  const known = journal.events.at(-1)?.seq ?? 0;
  const heldBack = readyReports(journal, scheduler, null).length;
  return () =>
    hasUnread(journal.eventsOf(null).filter(({ seq }) => seq > known)) ||
    readyReports(journal, scheduler, null).length > heldBack;
}

interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  models: Models;
  modelChoice: ModelChoice;
  toolbox: Toolbox;
  prompts: Prompts;
  integrations: Integrations;
  access: MainAccess;
  outside: OutsideMain;
}

/** The agent that the user talks to. It works when there is something to read, and is idle otherwise. */
export class MainAgent implements Parent {
  readonly id = null;
  readonly depth = 0;
  readonly #uses: Uses;
  readonly #onEnded: () => void;
  readonly #tools: ReturnType<Toolbox['forMain']>;
  #working: { controller: AbortController; done: Promise<void> } | null = null;
  #steps = { turnId: '', count: 0 };

  constructor(uses: Uses, onEnded: () => void) {
    this.#uses = uses;
    this.#onEnded = onEnded;
    this.#tools = uses.toolbox.forMain(this);
  }

  get busy(): boolean {
    return this.#working !== null;
  }

  get background(): MainJobs {
    return this.#uses.access.background;
  }

  /** Returns the model to use. Throws when no model can be used. */
  model(): string {
    return this.#uses.modelChoice.forMain();
  }

  folder(): Promise<RunFolder> {
    return this.#uses.access.folder();
  }

  access(signal: AbortSignal): ReturnType<MainAccess['during']> {
    return this.#uses.access.during(signal);
  }

  /** Returns the tools that subagents can get. An MCP server's writing tools count only if the user allowed them. */
  toolNames(): string[] {
    return this.#tools('subagent').map(({ name }) => name);
  }

  reportLimit(): number {
    if (this.#uses.models.outside(this.model())) return SERVED_REPORT_LIMIT;
    const setup = this.#setup();
    return reportRoom(setup, this.#uses.models.describe(setup.model).contextWindow);
  }

  idle<Value>(waiting: Promise<Value>): Promise<Value> {
    return waiting;
  }

  /** Starts the main agent. If it is already at work, it reads what is new before its next step anyway. */
  wake(): void {
    if (!this.#working) this.#start(null);
  }

  /** Starts `/compact`. `focus` is what the user wants the summary to keep. Throws if it cannot compact now. */
  compact(focus: string): void {
    const { journal } = this.#uses;
    if (this.#working)
      throw new ProblemError('The main agent is at work. Wait for it, or stop it, before you compact.');
    // A strategy's answer is in the history as a notice.
    const isAnswer = ({ event }: Entry): boolean =>
      event?.type === 'reply' || (event?.type === 'message' && event.origin === 'notice');
    if (!historyOf(journal.transcript(null)).some(isAnswer)) throw new ProblemError('There is nothing to compact yet.');
    const agent = this.#uses.models.outside(this.model());
    if (agent) throw new ProblemError(`${agent.name} keeps its own history, and compacts it by itself when it must.`);
    this.#start(focus);
  }

  /** Has the main agent write one text with no history, if it is an outside agent. Returns null if it is not. */
  async draftOutside(prompt: string, signal: AbortSignal): Promise<string | null> {
    const agent = this.#uses.models.outside(this.model());
    return agent && this.#uses.outside.draft(agent, prompt, signal);
  }

  async stop(ending: Ending): Promise<void> {
    const { access } = this.#uses;
    this.#working?.controller.abort(ending);
    const jobs = this.background.list();
    // The agent's processes are ended at once, without waiting for a command's changes to be recorded.
    await Promise.all([this.#working?.done, access.close()]);
    if (ending === STOPPED_BY_USER) this.background.noteStopped(jobs);
    // A call that was under way may have opened another shell.
    await access.close();
  }

  /** Unless `focus` is null, the agent compacts its history first. An empty `focus` also compacts. */
  #start(focus: string | null): void {
    const { journal, scheduler } = this.#uses;
    requireNoCaller(journal);
    const controller = new AbortController();
    journal.append({ type: 'main_started', ...(focus !== null && { compacting: true }) });
    const isAddressed = watchInbox(journal, scheduler);
    const done = Promise.resolve()
      .then(() => this.#work(controller.signal, focus, isAddressed))
      .catch(logFault);
    this.#working = { controller, done };
  }

  async #work(signal: AbortSignal, focus: string | null, isAddressed: () => boolean): Promise<void> {
    const { journal, scheduler, integrations } = this.#uses;
    try {
      if (focus !== null) {
        await new Compactor(this.#asker(signal)).compactAll(focus).catch((error: unknown) => {
          if (signal.aborted || !isAddressed()) throw error;
          journal.warn(null, messageOf(error));
        });
        if (!isAddressed()) return journal.append({ type: 'main_ended', outcome: 'answered' });
        journal.append({ type: 'main_started' });
      }
      await integrations.awaitServers(signal);
      do await this.#answer(signal);
      while (hasUnread(journal.eventsOf(null)) || readyReports(journal, scheduler, null).length > 0);
      journal.append({ type: 'main_ended', outcome: 'answered' });
    } catch (error) {
      if (signal.aborted) journal.append({ type: 'main_ended', outcome: 'stopped' });
      else journal.append({ type: 'main_ended', outcome: 'failed', problem: problemOf(error) });
    } finally {
      this.#working = null;
      this.#onEnded();
    }
  }

  async #answer(signal: AbortSignal): Promise<void> {
    for (;;) {
      try {
        return await this.#answerOn(this.model(), signal);
      } catch (error) {
        if (!(error instanceof Changed)) throw error;
      }
    }
  }

  async #answerOn(model: string, signal: AbortSignal): Promise<void> {
    const { journal, scheduler, models, prompts, access, outside } = this.#uses;
    await prompts.beforeMainAnswer();
    const beforeEnd = async ({ text }: Reply): Promise<void> => {
      if (!text.trim()) journal.warn(null, 'The model gave an empty reply.');
      deliverReports(journal, scheduler, this);
    };
    const agent = models.outside(model);
    if (!agent) {
      await runLoop({
        ...this.#asker(signal),
        access: access.during(signal),
        beforeHistory: () => prompts.tellInstructions(null, this.model()),
        beforeStep: () => {
          if (models.outside(this.model())) throw new Changed();
          this.#checkLimits(1);
          this.#beforeStep();
        },
        beforeEnd,
      });
      return;
    }
    const countReplies = (): number => journal.eventsOf(null).filter(({ type }) => type === 'reply').length;
    let counted = countReplies();
    await outside.answer({
      agent,
      model,
      signal,
      setup: () => this.#setup(),
      checkLimits: () => {
        if (this.model() !== model) throw new Changed();
        const before = counted;
        counted = countReplies();
        this.#checkLimits(counted - before);
      },
      beforePrompt: () => {
        this.#beforeStep();
        prompts.tellInstructions(null, model);
      },
      beforeEnd,
    });
  }

  #asker(signal: AbortSignal): Asker {
    const { journal, project, models } = this.#uses;
    return {
      transcript: journal.transcript(null),
      models,
      signal,
      setup: () => this.#setup(),
      compactAt: () => project.settings().context.compactAtTokens,
    };
  }

  #checkLimits(moreSteps: number): void {
    const { journal } = this.#uses;
    const { turnId } = journal.spending;
    if (this.#steps.turnId !== turnId) this.#steps = { turnId, count: 0 };
    if ((this.#steps.count += moreSteps) > MAX_STEPS) {
      throw new ProblemError(
        `The main agent has taken ${MAX_STEPS} steps for one message, and has paused. Send a message to let it go on.`,
      );
    }
    endIfInsisting(journal, null);
  }

  #beforeStep(): void {
    const { journal, scheduler, prompts, integrations } = this.#uses;
    prompts.beforeMainStep();
    if (triedWeb(journal)) integrations.offerSearch();
    for (const news of this.background.takeNews(journal.eventsOf(null))) journal.append(news);
    deliverReports(journal, scheduler, this);
  }

  #setup(): Setup {
    return this.#uses.prompts.forMain(this.model(), this.#tools('main'));
  }
}
