import { join } from 'node:path';
import { type ConversationEntry, dirOf } from '../../../src-shared/conversations';
import type { LogEvent } from '../../../src-shared/log/events';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { logFault } from '../../common/diagnostics';
import { Ending } from '../../loop/run';
import { tryLock } from '../../storage/file-lock';
import type { Log } from '../../storage/log';
import { createAgentTool } from '../../tools/create-agent';
import type { Tool } from '../../tools/tool';
import { callerOf, describeBusy } from '../callers/presence';
import { Landings } from '../landings/landings';
import { MergeQueue } from '../landings/merge-queue';
import { tryLanding } from '../landings/try-landing';
import { Undo } from '../landings/undo/undo';
import { BackgroundVerify } from '../landings/verify/background-verify';
import { Gate } from '../landings/verify/gate';
import { Plans } from '../plans/plans';
import { OpenProject } from '../projects/open-project';
import { InstructionDelivery } from '../prompts/instructions/deliver';
import { Integrations } from '../prompts/integrations';
import { Listings } from '../prompts/listings';
import { Prompts } from '../prompts/prompts';
import { Skills } from '../prompts/skills';
import { LoopRunner } from '../runners/loop-runner';
import { OutsideRunner } from '../runners/outside-runner';
import { Toolbox } from '../runners/toolbox';
import { Contests } from '../runs/contests';
import { Assigner } from '../runs/delegation/assigner';
import { delegationTools } from '../runs/delegation/delegation-tools';
import { Delegator } from '../runs/delegation/delegator';
import { endedParent, type Parent } from '../runs/delegation/parent';
import { readyReports } from '../runs/delivery';
import { ModelChoice } from '../runs/model-choice';
import { type Launch, type Outcome, Scheduler } from '../runs/scheduler';
import { Steering } from '../runs/steering';
import { Subagents } from '../runs/subagents';
import { isWaiting } from '../runs/work/kept-work';
import { WorkspaceFactory } from '../runs/work/workspace-factory';
import { Workspaces } from '../runs/work/workspaces';
import type { Services } from '../services';
import { Tryouts } from '../tryouts/tryouts';
import { UserTerminals } from '../tryouts/user-terminals';
import { Approvals } from './approvals';
import { Journal } from './journal';
import { MainAccess } from './main-agent/main-access';
import { MainAgent } from './main-agent/main-agent';
import { OutsideMain } from './main-agent/outside-main';
import { closeInterrupted } from './recovery';
import { SlashCommands } from './slash-commands';

export function lockConversation(home: string, id: string): Disposable | null {
  return tryLock(join(home, 'locks', `conversation-${id}`));
}

/** Another process holds the conversation. */
export class ConversationBusy extends ProblemError {}

export interface ConversationOptions {
  /** These are the first events of the conversation's log, which the caller has already read. */
  past: readonly LogEvent[];
  /** Returns the tools that the strategies, which are a layer above, give to the main agent. */
  strategyTools(this: void, conversation: Conversation): Tool[];
  onChange(this: void, fault?: ProblemError): void;
}

/**
 * Ties one conversation's parts together, and holds its lock for as long as any of them is at work. Only the holder
 * writes to its log, so a conversation that reads as busy while its lock is free was left by a process that died.
 */
export class Conversation {
  readonly journal: Journal;
  readonly project: OpenProject;
  readonly factory: WorkspaceFactory;
  readonly workspaces: Workspaces;
  readonly scheduler: Scheduler;
  readonly landings: Landings;
  readonly undo: Undo;
  readonly tryouts: Tryouts;
  readonly approvals: Approvals;
  readonly assigner: Assigner;
  readonly steering: Steering;
  readonly delegator: Delegator;
  readonly plans: Plans;
  readonly slashCommands: SlashCommands;
  readonly main: MainAgent;
  /** Whether nobody is there to answer a question about the work under way. The flag is cleared when that work ends. */
  unattended = false;
  readonly #log: Log;
  readonly #subagents: Subagents;
  readonly #verifying: BackgroundVerify;
  readonly #onChange: () => void;
  /** Commands under way, such as a landing that the user asked for. */
  readonly #commands = new Map<AbortController, Promise<unknown>>();
  #entry: ConversationEntry;
  #held: { lock: Disposable; ready: Promise<void>; released: PromiseWithResolvers<void> } | null = null;
  #stopping: Promise<void> | null = null;
  #quiet = 0;

  /** Each part is made from the parts before it. A part that needs a later one is given a function that reaches it. */
  constructor(services: Services, entry: ConversationEntry, { past, strategyTools, onChange }: ConversationOptions) {
    const { home, homes, log, settings, worktrees, terminals, models, agents, mcp, tools } = services;
    const { machines, places, outsidePermits } = services;
    this.#log = log;
    this.#entry = entry;
    this.#onChange = onChange;
    const canAsk = (): boolean => !this.unattended;

    const journal = (this.journal = new Journal(home, log, entry.id, past, (fault) => {
      onChange(fault);
      queueMicrotask(() => void this.stop(new Ending('aborted', fault.message)));
    }));
    const project = (this.project = new OpenProject(settings, worktrees, terminals, () => {
      const { project: path, scratch, mode } = this.#entry;
      return { path, dir: dirOf(this.#entry), isScratch: scratch, mode };
    }));
    const scheduler = (this.scheduler = new Scheduler(
      journal,
      (runId, launch, controller) => this.#execute(runId, launch, controller),
      (runIds) => this.#afterSettled(runIds),
    ));

    const skills = new Skills({ journal, project, homes });
    const integrations = new Integrations({ journal, project, mcp, tools, canAsk });
    const factory = (this.factory = new WorkspaceFactory({ project, terminals, machines, skills, home }));
    const workspaces = (this.workspaces = new Workspaces({ journal, project, factory }));
    const approvals = (this.approvals = new Approvals({ journal, project, factory, canAsk }));
    this.slashCommands = new SlashCommands({ journal, project, skills, mcp });

    const gate = new Gate({ journal, project, workspaces, factory });
    const forLanding = { journal, project, workspaces, gate };
    const trying = { ...forLanding, tryLanding: tryLanding.bind(null, forLanding) };
    const tryouts = (this.tryouts = new Tryouts({
      journal,
      project,
      terminals: new UserTerminals(project, terminals, onChange),
      isIdle: (run) => this.landings.isIdle(run),
    }));
    const landings = (this.landings = new Landings({ ...trying, scheduler, tryouts, queue: new MergeQueue(trying) }));
    const verifying = (this.#verifying = new BackgroundVerify({
      journal,
      project,
      workspaces,
      scheduler,
      landings,
      gate,
    }));
    this.undo = new Undo({ journal, project, workspaces, landings });

    const modelChoice = new ModelChoice({ journal, project, models, chosen: () => this.#entry.model });
    const assigner = (this.assigner = new Assigner({ journal, project, agents, models, skills, integrations }));
    const parentOf = ({ parentId }: Run): Parent =>
      parentId === null ? this.main : endedParent(journal.run(parentId), modelChoice, this.main);
    const contests = new Contests({ journal, project, workspaces, scheduler, landings, verifying, assigner, parentOf });
    const steering = (this.steering = new Steering({ journal, project, scheduler, landings, contests }));
    const delegator = (this.delegator = new Delegator({
      journal,
      project,
      workspaces,
      scheduler,
      assigner,
      contests,
      approvals,
      integrations,
    }));
    const isPlanFirst = (): boolean => this.#entry.planFirst ?? false;
    const plans = (this.plans = new Plans({ journal, project, assigner, integrations, isPlanFirst }));

    const instructions = new InstructionDelivery({ journal, project, models, homes });
    const listings = new Listings({ journal, project, agents, skills, integrations, models });
    const prompts = new Prompts({ project, factory, skills, instructions, listings });
    const toolbox = new Toolbox({
      journal,
      project,
      skills,
      integrations,
      plans,
      tools,
      createAgent: createAgentTool(agents),
      delegationTools: (parent) =>
        delegationTools({ journal, project, scheduler, landings, steering, delegator, plans }, parent),
      strategyTools: () => strategyTools(this),
    });
    const forLoop = { journal, project, scheduler, models, toolbox, prompts, integrations };
    const runners = {
      loop: new LoopRunner({ ...forLoop, steering }),
      outside: new OutsideRunner({ ...forLoop, steering }),
    };
    this.#subagents = new Subagents({
      ...forLoop,
      workspaces,
      landings,
      factory,
      places,
      outsidePermits,
      modelChoice,
      runners,
    });
    const access = new MainAccess({ journal, project, terminals, skills, approvals }, onChange);
    const outside = new OutsideMain({ journal, project, terminals, access });
    this.main = new MainAgent({ ...forLoop, modelChoice, access, outside }, () => this.#updateStatus());

    journal.listen(({ type }) => {
      if (type === 'approval_asked' || type === 'approval_answered') this.#updateStatus();
    });
  }

  info(): ConversationEntry {
    return this.#entry;
  }

  /** Whether this process holds the conversation's lock. */
  get held(): boolean {
    return this.#held !== null;
  }

  /** Reads what another process has changed in the conversation. */
  refresh(): void {
    if (this.#held) return;
    this.#entry = this.#log.conversation(this.#entry.id) ?? this.#entry;
    this.journal.catchUp();
  }

  update(changes: Partial<Omit<ConversationEntry, 'id'>>): void {
    this.#log.updateConversation(this.#entry.id, changes);
    this.#entry = this.#log.conversation(this.#entry.id) ?? this.#entry;
    if (changes.mode) this.project.noteChange();
    this.#onChange();
  }

  /** Runs `act` while holding the lock. Every command that writes to the log goes through here. Stop aborts it. */
  async command<Value>(act: (signal: AbortSignal) => Value | Promise<Value>): Promise<Value> {
    while (this.#stopping) await this.#stopping;
    const controller = new AbortController();
    const work = this.#hold().then(() => {
      controller.signal.throwIfAborted();
      return act(controller.signal);
    });
    this.#commands.set(controller, work);
    try {
      return await work;
    } finally {
      this.#commands.delete(controller);
      this.#updateStatus();
    }
  }

  /** Stops all work. Resolves when no process is left, and no more requests or landings can happen. */
  stop(ending: Ending): Promise<void> {
    return (this.#stopping ??= this.#stopEverything(ending).finally(() => {
      this.#stopping = null;
      this.#updateStatus();
    }));
  }

  /** While `work` runs, reports do not wake the main agent. They reach it with the user's next message instead. */
  async quietly(work: () => Promise<void>): Promise<void> {
    this.#quiet++;
    try {
      await work();
    } finally {
      this.#quiet--;
    }
  }

  /** Resolves when the main agent and all subagents have ended. */
  async idle(): Promise<void> {
    while (this.#held) await this.#held.released.promise;
  }

  async #execute(runId: string, launch: Launch, controller: AbortController): Promise<Outcome> {
    const outcome = await this.#subagents.run(runId, launch, controller);
    // An aborted child may be ending together with its parent, and nothing more should land in that parent's folder.
    const withParent = controller.signal.aborted && this.journal.run(runId).parentId !== null;
    if (!this.#stopping && !withParent) this.#verifying.follow(runId);
    return outcome;
  }

  async #stopEverything(ending: Ending): Promise<void> {
    for (const controller of this.#commands.keys()) controller.abort(ending);
    await Promise.allSettled([
      this.main.stop(ending),
      this.scheduler.stopAll(ending),
      this.tryouts.stop(),
      ...this.#commands.values(),
    ]);
    // A command that was ending may have resumed a run.
    await this.scheduler.stopAll(ending);
  }

  #hold(): Promise<void> {
    if (this.#held) return this.#held.ready;
    const lock = lockConversation(this.journal.home, this.#entry.id);
    if (!lock) throw new ConversationBusy(describeBusy(this.journal));
    try {
      this.refresh();
      this.update({ status: 'busy' });
      this.journal.fault = null;
    } catch (error) {
      lock[Symbol.dispose]();
      throw error;
    }
    this.#held = {
      lock,
      ready: Promise.resolve().then(() => closeInterrupted(this.journal, this.project)),
      released: Promise.withResolvers(),
    };
    return this.#held.ready;
  }

  #afterSettled(runIds: readonly string[]): void {
    const mayWake = !this.#stopping && this.#quiet === 0 && !this.main.busy && !this.journal.fault;
    try {
      const isDue = mayWake && readyReports(this.journal, this.scheduler, null).some(({ id }) => runIds.includes(id));
      if (isDue && callerOf(this.journal) === null) this.main.wake();
    } finally {
      this.#updateStatus();
    }
  }

  #updateStatus(): void {
    if (!this.#held) return;
    const { lock, released } = this.#held;
    if (this.#commands.size > 0 || this.main.busy || this.scheduler.busy || this.#stopping) {
      const needsUser = this.approvals.waiting || (this.plans.waiting !== null && !this.main.busy);
      return this.#setStatus(needsUser ? 'waiting' : 'busy');
    }
    // After a fault, or with runs left open, the status stays busy while the lock is free, which triggers recovery.
    const { journal } = this;
    if (!journal.fault && journal.runsWhere(isActive).length === 0) {
      const hasWork = [...journal.runs.values()].some((run) => isWaiting(journal, run));
      this.#setStatus(this.plans.waiting ? 'plan' : hasWork ? 'review' : 'idle');
    }
    this.#held = null;
    this.unattended = false;
    lock[Symbol.dispose]();
    released.resolve();
  }

  #setStatus(status: ConversationEntry['status']): void {
    try {
      if (status !== this.#entry.status) this.update({ status });
    } catch (error) {
      logFault(error);
    }
  }
}
