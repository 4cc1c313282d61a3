import { messageOf, ProblemError, problemOf } from '../../../../src-shared/problem';
import { changesFiles } from '../../../../src-shared/settings/toolsets';
import { logFault } from '../../../common/diagnostics';
import { Compactor } from '../../../loop/compaction';
import { reportRoom } from '../../../loop/context';
import { type Entry, hasUnread, historyOf } from '../../../loop/history';
import { runLoop } from '../../../loop/loop';
import type { Asker, Ending, Setup } from '../../../loop/run';
import { createAgentTool } from '../../../tools/create-agent';
import type { Tool } from '../../../tools/tool';
import { tellInstructions } from '../../prompts/instructions/deliver';
import { awaitServers, mainServerTools, offerSearch, triedWeb } from '../../prompts/integrations';
import { type Choices, choicesOf, withListings } from '../../prompts/listings';
import { skillTools } from '../../prompts/skills';
import { mainWhereabouts } from '../../prompts/surroundings';
import { mainPrompt } from '../../prompts/system-prompts';
import { delegationTools } from '../../runs/delegation/delegation-tools';
import { deliverReports, readyReports } from '../../runs/delivery';
import { endIfInsisting } from '../../runs/refusals';
import { STOPPED_BY_USER } from '../../runs/scheduler';
import type { Parent, Team } from '../../team';
import { MainAccess } from './main-access';
import type { MainJobs } from './main-jobs';

/** For one message of the user's. It ends a model that never stops calling tools. */
const MAX_STEPS = 200;

/** Tells whether a message or a report has come since now. What a Stop left unanswered before that does not count. */
function watchInbox(team: Team): () => boolean {
  const known = team.journal.events.at(-1)?.seq ?? 0;
  const heldBack = readyReports(team, null).length;
  return () =>
    hasUnread(team.journal.eventsOf(null).filter(({ seq }) => seq > known)) ||
    readyReports(team, null).length > heldBack;
}

/** The agent that the user talks to. It works when there is something to read, and is idle otherwise. */
export class MainAgent implements Parent {
  readonly id = null;
  readonly depth = 0;
  readonly #team: Team;
  readonly #access: MainAccess;
  readonly #onEnded: () => void;
  readonly #ownTools: Tool[];
  readonly #createAgent: Tool;
  #working: { controller: AbortController; done: Promise<void> } | null = null;
  #whereabouts = '';
  /** Read from the disk once for each step. */
  #choices: Choices | null = null;
  #steps = { turnId: '', count: 0 };

  constructor(team: Team, onEnded: () => void, onJobsChanged: () => void) {
    this.#team = team;
    this.#access = new MainAccess(team, onJobsChanged);
    this.#onEnded = onEnded;
    this.#ownTools = [...delegationTools(team, this), ...team.services.mainTools(team)];
    this.#createAgent = createAgentTool(team.services.agents);
  }

  get busy(): boolean {
    return this.#working !== null;
  }

  get background(): MainJobs {
    return this.#access.background;
  }

  /** Throws when there is none that can be used. */
  model(): string {
    const { settings, models } = this.#team.services;
    const model = this.#team.info().model ?? settings.current().model ?? models.fallback();
    if (model) return models.describe(model).ref;
    const cure = models.providers().some(({ ready }) => ready)
      ? 'No model is chosen. Choose a model'
      : 'No model is set up. Add a key or a server';
    throw new ProblemError(`${cure} in Settings → Models, or set "model" in settings.json.`, 'models');
  }

  /** Loads what its first request would wait for. Whatever is wrong is reported by that request. */
  async prepare(): Promise<void> {
    try {
      await this.#team.services.models.prepare(this.#setup());
    } catch {
      // No model is set up yet.
    }
  }

  /** What it can hand down, which leaves out the writing tools of servers that the user has not allowed. */
  toolNames(): string[] {
    return this.#tools('subagent').map(({ name }) => name);
  }

  reportLimit(): number {
    const setup = this.#setup();
    return reportRoom(setup, this.#team.services.models.describe(setup.model).contextWindow);
  }

  idle<Value>(waiting: Promise<Value>): Promise<Value> {
    return waiting;
  }

  /** Does nothing if it is at work: it reads what is new before its next step. */
  wake(): void {
    if (!this.#working) this.#start(null);
  }

  /** `/compact`. `focus` is what the user wants the summary to keep. Throws when there is nothing that it can do now. */
  compact(focus: string): void {
    const { journal } = this.#team;
    if (this.#working)
      throw new ProblemError('The main agent is at work. Wait for it, or stop it, before you compact.');
    // A strategy's answer is in the history as a notice.
    const isAnswer = ({ event }: Entry): boolean =>
      event?.type === 'reply' || (event?.type === 'message' && event.origin === 'notice');
    if (!historyOf(journal.transcript(null)).some(isAnswer)) throw new ProblemError('There is nothing to compact yet.');
    this.model();
    this.#start(focus);
  }

  async stop(ending: Ending): Promise<void> {
    this.#working?.controller.abort(ending);
    const jobs = this.background.list();
    // Its processes end at once, and do not wait while a command's changes are recorded.
    await Promise.all([this.#working?.done, this.#access.close()]);
    if (ending === STOPPED_BY_USER) this.background.noteStopped(jobs);
    // A call that was under way may have opened another shell.
    await this.#access.close();
  }

  /** With a `focus`, which may be empty, it compacts first. */
  #start(focus: string | null): void {
    const controller = new AbortController();
    this.#team.journal.append({ type: 'main_started', ...(focus !== null && { compacting: true }) });
    const isAddressed = watchInbox(this.#team);
    const done = Promise.resolve()
      .then(() => this.#work(controller.signal, focus, isAddressed))
      .catch(logFault);
    this.#working = { controller, done };
  }

  async #work(signal: AbortSignal, focus: string | null, isAddressed: () => boolean): Promise<void> {
    const { journal } = this.#team;
    try {
      if (focus !== null) {
        await new Compactor(this.#asker(signal)).compactAll(focus).catch((error: unknown) => {
          if (signal.aborted || !isAddressed()) throw error;
          journal.warn(null, messageOf(error));
        });
        if (!isAddressed()) return journal.append({ type: 'main_ended', outcome: 'answered' });
        journal.append({ type: 'main_started' });
      }
      await awaitServers(this.#team, signal);
      do await this.#answer(signal);
      while (hasUnread(journal.eventsOf(null)) || readyReports(this.#team, null).length > 0);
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
    this.#whereabouts = await mainWhereabouts(this.#team);
    await runLoop({
      ...this.#asker(signal),
      access: this.#access.during(signal),
      beforeHistory: () => tellInstructions(this.#team, null, this.model()),
      beforeStep: () => this.#beforeStep(),
      beforeEnd: async ({ text }) => {
        if (!text.trim()) this.#team.journal.warn(null, 'The model gave an empty reply.');
        deliverReports(this.#team, this);
      },
    });
  }

  #asker(signal: AbortSignal): Asker {
    const { journal, services } = this.#team;
    return {
      transcript: journal.transcript(null),
      models: services.models,
      signal,
      setup: () => this.#setup(),
      compactAt: () => services.settings.current().context.compactAtTokens,
    };
  }

  #beforeStep(): void {
    this.#choices = null;
    const { turnId } = this.#team.journal.spending;
    if (this.#steps.turnId !== turnId) this.#steps = { turnId, count: 0 };
    if (++this.#steps.count > MAX_STEPS) {
      throw new ProblemError(
        `The main agent has taken ${MAX_STEPS} steps for one message, and has paused. Send a message to let it go on.`,
      );
    }
    if (triedWeb(this.#team.journal)) offerSearch(this.#team);
    endIfInsisting(this.#team.journal, null);
    for (const news of this.background.takeNews(this.#team.journal.eventsOf(null))) this.#team.journal.append(news);
    deliverReports(this.#team, this);
  }

  #tools(caller: 'main' | 'subagent' = 'main'): Tool[] {
    const { services } = this.#team;
    const { mode } = this.#team.info();
    const tools = [
      ...services.tools({ mayLeaveSandbox: mode === 'run-it-yourself' }),
      ...skillTools(this.#team, null),
      ...mainServerTools(this.#team, caller),
    ];
    const delegating = services.settings.current().delegation.enabled;
    const own = delegating ? this.#ownTools : [];
    if (mode === 'read-only') return [...tools.filter(({ name }) => !changesFiles([name])), ...own];
    return [...tools, ...own, ...(delegating ? [this.#createAgent] : [])];
  }

  #setup(): Setup {
    const tools = this.#tools();
    const names = tools.map(({ name }) => name);
    const system = mainPrompt(this.#team, names, this.#whereabouts);
    const setup = { model: this.model(), thinking: this.#team.services.settings.current().thinking, system, tools };
    return withListings(this.#team, null, setup, (this.#choices ??= choicesOf(this.#team, null, names)));
  }
}
