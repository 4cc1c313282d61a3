import { join } from 'node:path';
import type { ConversationEntry } from '../../../src-shared/conversations';
import type { LogEvent } from '../../../src-shared/log/events';
import { isActive, isUnlanded, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { logFault } from '../../common/diagnostics';
import { Ending } from '../../loop/run';
import { tryLock } from '../../storage/file-lock';
import type { Project } from '../../worktrees/worktrees';
import { Landings } from '../landings/landings';
import { AfterRuns } from '../landings/verify/after-runs';
import { readyReports } from '../runs/delivery';
import { type Launch, type Outcome, Scheduler } from '../runs/scheduler';
import { runSubagent } from '../runs/subagent';
import { keptWorktree } from '../runs/work/kept-work';
import type { Workspace } from '../runs/work/run-workspace';
import type { Services, Team } from '../team';
import { Approvals } from './approvals';
import { Journal } from './journal';
import { MainAgent } from './main-agent/main-agent';
import { closeInterrupted } from './recovery';

export function lockConversation(home: string, id: string): Disposable | null {
  return tryLock(join(home, 'locks', `conversation-${id}`));
}

/** Another process holds the conversation. */
export class ConversationBusy extends ProblemError {}

/**
 * Ties one conversation's parts together, and holds its lock for as long as any of them is at work. Only the holder
 * writes to its log, so a conversation that reads as busy while its lock is free was left by a process that died.
 */
export class Conversation implements Team {
  readonly services: Services;
  readonly journal: Journal;
  readonly scheduler: Scheduler;
  readonly landings = new Landings(this);
  readonly approvals = new Approvals(this);
  readonly workspaces = new Map<string, Workspace>();
  readonly main: MainAgent;
  readonly #afterRuns = new AfterRuns(this);
  readonly #onChange: () => void;
  /** Commands under way, such as a landing that the user asked for. */
  readonly #commands = new Map<AbortController, Promise<unknown>>();
  #entry: ConversationEntry;
  #held: { lock: Disposable; ready: Promise<void>; released: PromiseWithResolvers<void> } | null = null;
  #stopping: Promise<void> | null = null;
  #quiet = 0;

  constructor(
    services: Services,
    entry: ConversationEntry,
    past: readonly LogEvent[],
    onChange: (fault?: ProblemError) => void,
  ) {
    this.services = services;
    this.#entry = entry;
    this.#onChange = onChange;
    this.journal = new Journal(services.log, entry.id, past, (fault) => {
      onChange(fault);
      queueMicrotask(() => void this.stop(new Ending('aborted', fault.message)));
    });
    this.scheduler = new Scheduler(
      this.journal,
      (runId, launch, controller) => this.#execute(runId, launch, controller),
      (runIds) => this.#afterSettled(runIds),
    );
    this.main = new MainAgent(this, () => this.#updateStatus(), this.#onChange);
    this.journal.listen(({ type }) => {
      if (type === 'approval_asked' || type === 'approval_answered') this.#updateStatus();
    });
  }

  info(): ConversationEntry {
    return this.#entry;
  }

  project(): Project {
    return this.services.worktrees.project(this.#entry.project);
  }

  /** Whether this process is at work in it. */
  get held(): boolean {
    return this.#held !== null;
  }

  /** Takes in what another process has done to it. */
  refresh(): void {
    if (this.#held) return;
    this.#entry = this.services.log.conversation(this.#entry.id) ?? this.#entry;
    this.journal.catchUp();
  }

  update(changes: Partial<Omit<ConversationEntry, 'id'>>): void {
    const { log } = this.services;
    log.updateConversation(this.#entry.id, changes);
    this.#entry = log.conversation(this.#entry.id) ?? this.#entry;
    this.#onChange();
  }

  /** Every command that writes to the log goes through here. Stop aborts its signal. */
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

  /** Resolves when no process is left, and nothing more can be requested or land. */
  stop(ending: Ending): Promise<void> {
    return (this.#stopping ??= this.#stopEverything(ending).finally(() => {
      this.#stopping = null;
      this.#updateStatus();
    }));
  }

  /** Does work during which the reports of runs that end do not wake the main agent. They reach it with the next message. */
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
    const outcome = await runSubagent(this, runId, launch, controller);
    // A worker that was cut short may be going down with its parent, in whose folder nothing more should land.
    const withParent = controller.signal.aborted && this.journal.run(runId).parentId !== null;
    if (!this.#stopping && !withParent) this.#afterRuns.follow(runId);
    return outcome;
  }

  async #stopEverything(ending: Ending): Promise<void> {
    for (const controller of this.#commands.keys()) controller.abort(ending);
    await Promise.allSettled([this.main.stop(ending), this.scheduler.stopAll(ending), ...this.#commands.values()]);
    // A command that was ending may have resumed a run.
    await this.scheduler.stopAll(ending);
  }

  #hold(): Promise<void> {
    if (this.#held) return this.#held.ready;
    const lock = lockConversation(this.services.home, this.#entry.id);
    if (!lock)
      throw new ConversationBusy(
        'Another Muster process is at work in this conversation. Wait for it, or stop it there.',
      );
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
      ready: Promise.resolve().then(() => closeInterrupted(this)),
      released: Promise.withResolvers(),
    };
    return this.#held.ready;
  }

  #afterSettled(runIds: readonly string[]): void {
    const mayWake = !this.#stopping && this.#quiet === 0 && !this.main.busy && !this.journal.fault;
    try {
      if (mayWake && readyReports(this, null).some(({ id }) => runIds.includes(id))) this.main.wake();
    } finally {
      this.#updateStatus();
    }
  }

  #updateStatus(): void {
    if (!this.#held) return;
    const { lock, released } = this.#held;
    if (this.#commands.size > 0 || this.main.busy || this.scheduler.busy || this.#stopping) {
      return this.#setStatus(this.approvals.waiting ? 'waiting' : 'busy');
    }
    // After a fault, or with runs that could not be closed, it stays busy with its lock free, which calls for recovery.
    const { journal } = this;
    const waits = (run: Run): boolean => isUnlanded(run) || keptWorktree(journal, run.id) !== undefined;
    if (!journal.fault && journal.runsWhere(isActive).length === 0)
      this.#setStatus([...journal.runs.values()].some(waits) ? 'review' : 'idle');
    this.#held = null;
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
