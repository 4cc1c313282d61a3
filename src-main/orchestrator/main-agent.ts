import { ProblemError, problemOf } from '../../src-shared/problem';
import { changesFiles } from '../../src-shared/toolsets';
import { reportRoom } from '../loop/context';
import { hasUnread } from '../loop/history';
import { runLoop } from '../loop/loop';
import type { Ending, Setup } from '../loop/run';
import { createAgentTool } from '../tools/create-agent';
import type { Tool } from '../tools/tool';
import { delegationTools } from './delegation-tools';
import { deliverReports, readyReports } from './delivery';
import { awaitServers, mainServerTools, offerSearch, serversNote, triedWeb } from './integrations';
import { logFault } from './log-fault';
import { MainAccess } from './main-access';
import type { MainJobs } from './main-jobs';
import { mainPrompt } from './prompts';
import { endIfInsisting } from './refusals';
import { STOPPED_BY_USER } from './scheduler';
import type { Parent, Team } from './team';
import { mainWhereabouts } from './whereabouts';

/** For one message of the user's. It ends a model that never stops calling tools. */
const MAX_STEPS = 200;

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
    if (this.#working) return;
    const controller = new AbortController();
    this.#team.journal.append({ type: 'main_started' });
    const done = Promise.resolve()
      .then(() => this.#work(controller.signal))
      .catch(logFault);
    this.#working = { controller, done };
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

  async #work(signal: AbortSignal): Promise<void> {
    const { journal, services } = this.#team;
    try {
      await awaitServers(this.#team, signal);
      do {
        this.#whereabouts = await mainWhereabouts(this.#team);
        await runLoop({
          transcript: journal.transcript(null),
          models: services.models,
          signal,
          setup: () => this.#setup(),
          access: this.#access.during(signal),
          beforeStep: () => this.#beforeStep(),
          beforeEnd: async ({ text }) => {
            if (!text.trim()) journal.warn(null, 'The model gave an empty reply.');
            deliverReports(this.#team, this);
          },
        });
      } while (hasUnread(journal.eventsOf(null)) || readyReports(this.#team, null).length > 0);
      journal.append({ type: 'main_ended', outcome: 'answered' });
    } catch (error) {
      if (signal.aborted) journal.append({ type: 'main_ended', outcome: 'stopped' });
      else journal.append({ type: 'main_ended', outcome: 'failed', problem: problemOf(error) });
    } finally {
      this.#working = null;
      this.#onEnded();
    }
  }

  #beforeStep(): void {
    const { turnId } = this.#team.journal.spending;
    if (this.#steps.turnId !== turnId) this.#steps = { turnId, count: 0 };
    if (++this.#steps.count > MAX_STEPS) {
      throw new ProblemError(
        `The main agent has taken ${MAX_STEPS} steps for one message, and has paused. Send a message to let it go on.`,
      );
    }
    if (triedWeb(this.#team.journal)) offerSearch(this.#team);
    endIfInsisting(this.#team.journal, null);
    for (const text of this.background.takeNews(this.#team.journal.eventsOf(null)))
      this.#team.journal.append({ type: 'message', runId: null, origin: 'notice', text });
    deliverReports(this.#team, this);
  }

  #tools(caller: 'main' | 'subagent' = 'main'): Tool[] {
    const { services } = this.#team;
    const { mode } = this.#team.info();
    const tools = [
      ...services.tools({ mayLeaveSandbox: mode === 'run-it-yourself' }),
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
    const system = mainPrompt(this.#team, names, this.#whereabouts) + serversNote(this.#team, names);
    return { model: this.model(), thinking: this.#team.services.settings.current().thinking, system, tools };
  }
}
