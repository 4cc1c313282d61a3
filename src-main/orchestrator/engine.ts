import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type ConversationEntry, dirOf, isBusy } from '../../src-shared/conversations';
import type { BackgroundJob } from '../../src-shared/jobs';
import type { LogEvent } from '../../src-shared/log/events';
import { messageOf, type Problem, ProblemError, problemOf } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';
import { logFault } from '../common/diagnostics';
import { removeFolder } from '../common/held-files';
import { realPath } from '../common/real-path';
import { contains } from '../common/within';
import type { Ending } from '../loop/run';
import { newId } from '../storage/ids';
import { requireAccepted } from './branches/archive';
import { placeOf } from './branches/places';
import { notedRemovals, noteRemoval, removeNoted } from './branches/removal';
import { forward } from './callers/forwarding';
import {
  Conversation,
  ConversationBusy,
  type ConversationOptions,
  lockConversation,
} from './conversation/conversation';
import { neededWorktrees } from './conversation/recovery';
import { Doctor } from './doctor/doctor';
import { removeDeadScratch } from './doctor/scratch';
import { readLandingId, recordRecovered } from './landings/receipts';
import { Housekeeping } from './projects/housekeeping';
import { moveProject } from './projects/relocate';
import { requireFolder } from './projects/require-folder';
import { INTERRUPTED, STOPPED_BY_USER } from './runs/scheduler';
import { isUnreadable, markUnsaved, unsavedConversations } from './runs/work/kept-work';
import type { Services } from './services';

const EVENTS_IN_A_PAGE = 500;

/** Holds all the conversations of one process. The window and the command line each drive one engine. */
export class Engine implements AsyncDisposable {
  readonly services: Services;
  readonly housekeeping: Housekeeping;
  readonly doctor: Doctor;
  readonly #strategyTools: ConversationOptions['strategyTools'];
  readonly #open = new Map<string, Conversation>();
  readonly #listeners = new Set<(fault?: Problem) => void>();
  /** Recovery is tried repeatedly, and this set keeps it from showing the same message twice. */
  readonly #told = new Set<string>();
  readonly #recoveries = pLimit(1);
  #closed = false;

  constructor(services: Services, strategyTools: ConversationOptions['strategyTools']) {
    this.#strategyTools = strategyTools;
    this.services = services;
    this.housekeeping = new Housekeeping(services);
    this.doctor = new Doctor(services);
  }

  /** Calls the listener when the list of conversations or one of its entries has changed, or a save has failed. */
  onChange(listener: (fault?: Problem) => void): void {
    this.#listeners.add(listener);
  }

  /** Creates a conversation. Without a project, the conversation gets a scratch folder. */
  create(project: string | null): Conversation {
    const { home, log, settings } = this.services;
    const id = newId();
    const folder = project ?? join(home, 'scratch', id);
    if (project === null) mkdirSync(folder, { recursive: true });
    log.addConversation({
      id,
      title: '',
      project: requireFolder(folder),
      scratch: project === null,
      branch: null,
      mode: settings.current().mode,
      model: null,
      status: 'idle',
      pinned: false,
      archived: false,
      updatedAt: Date.now(),
    });
    this.#changed();
    return this.conversation(id);
  }

  /** Returns a conversation that has not begun. An unused one is reused, so that blank conversations do not pile up. */
  blank(project: string | null): Conversation {
    const folder = project === null ? null : requireFolder(project);
    const [left] = this.conversationsWhere(
      (entry) => !entry.title && (folder === null ? entry.scratch : entry.project === folder),
    );
    left?.update({ mode: this.services.settings.current().mode, model: null, updatedAt: Date.now() });
    return left ?? this.create(project);
  }

  latestIn(project: string): Conversation {
    const folder = requireFolder(project);
    const latest = this.services.log.conversations().find((entry) => entry.project === folder && !entry.archived);
    return latest ? this.conversation(latest.id) : this.create(folder);
  }

  conversation(id: string): Conversation {
    return this.#opened(id, []);
  }

  /** Reads a conversation a page at a time, so that `conversation` need not read a long one all at once. */
  async load(id: string): Promise<void> {
    const past: LogEvent[] = [];
    while (!this.#open.has(id)) {
      const page = this.services.log.events(id, past.at(-1)?.seq ?? 0, EVENTS_IN_A_PAGE);
      past.push(...page);
      if (page.length < EVENTS_IN_A_PAGE) this.#opened(id, past);
      if (past.length >= EVENTS_IN_A_PAGE) await yieldToEventLoop();
    }
  }

  /** This loads every conversation that passes the test, so keep the test as narrow as possible. */
  conversationsWhere(test: (entry: ConversationEntry) => boolean): Conversation[] {
    return this.services.log
      .conversations()
      .filter(test)
      .map(({ id }) => this.conversation(id));
  }

  /** Gives a conversation another folder. Once it has begun, that must be the same project at a new path. */
  async relocate(conversation: Conversation, folder: string): Promise<void> {
    const project = requireFolder(folder);
    const from = conversation.info().project;
    if (project === from) return;
    if (conversation.journal.events.length === 0) return conversation.update({ project, scratch: false });
    const isLinked = realPath(from) === project;
    if (existsSync(from) && !isLinked)
      throw new ProblemError(`This conversation works in ${from}. Start a new chat for another folder.`);
    // Recovery closes the runs that a crash left open, and follows a link by itself.
    await this.recover();
    if (conversation.info().project === from) await this.#moveProject(from, project, isLinked);
  }

  /** Ends all that runs in a conversation, before its folder is taken away. */
  async ended(id: string): Promise<Conversation> {
    const conversation = this.conversation(id);
    await Promise.all([conversation.stop(STOPPED_BY_USER), conversation.tryouts.terminals.stopAll()]);
    await forward(conversation, 'conversation.stop', { conversationId: id });
    return conversation;
  }

  /** Deletes a conversation, with its scratch folder or its branch's worktree. The project is left as it is. */
  async delete(id: string, accepted?: readonly string[]): Promise<void> {
    this.housekeeping.noteDeletion(id);
    const { home, log } = this.services;
    const conversation = await this.ended(id);
    await requireAccepted(conversation, accepted);
    const remove = async (): Promise<void> => {
      const place = placeOf(home, conversation.info());
      if (place) await noteRemoval(home, id, place);
      log.deleteConversation(id);
      await removeNoted(home, id).catch(logFault);
    };
    await conversation.command(remove).catch(async (error: unknown) => {
      // A conversation whose runs cannot be closed can still be deleted, unless another process is at work in it.
      using lock = lockConversation(home, id);
      if (!lock) throw error;
      await remove();
    });
    markUnsaved(home, id, false);
    this.#open.delete(id);
    this.#changed();
    const scratch = join(home, 'scratch', id);
    if (!log.conversations().some(({ project }) => contains(scratch, project))) await removeFolder(scratch);
    void this.housekeeping.round();
  }

  /** Lists what the main agents of all conversations have running in the background, and the running tryouts. */
  jobs(): BackgroundJob[] {
    return [...this.#open].flatMap(([conversationId, { main, tryouts }]) =>
      [...main.background.list(), ...tryouts.running()].map((job) => ({ ...job, conversationId })),
    );
  }

  /** Reads what other processes have logged. */
  refresh(): void {
    for (const conversation of this.#open.values()) conversation.refresh();
    this.#changed();
  }

  /** Whether any conversation is marked as busy although no process holds its lock. */
  hasAbandoned(): boolean {
    return this.services.log.conversations().some((entry) => {
      if (!isBusy(entry)) return false;
      using lock = lockConversation(this.services.home, entry.id);
      return lock !== null;
    });
  }

  /** Cleans up the landings, runs, worktrees and containers of dead processes, and never those of a live one. */
  recover(): Promise<void> {
    return this.#recoveries(() => this.#recover()).catch(logFault);
  }

  async stop(ending: Ending): Promise<void> {
    const conversations = [...this.#open.values()];
    await Promise.allSettled([this.doctor.stop(), ...conversations.map((conversation) => conversation.stop(ending))]);
  }

  /** Stops everything, as Stop does, and keeps all work. */
  async [Symbol.asyncDispose](): Promise<void> {
    const stopping = this.stop(INTERRUPTED);
    await this.#recoveries(() => {});
    this.#closed = true;
    await Promise.all([stopping, this.stop(INTERRUPTED)]);
    using _log = this.services.log;
    await using _mcp = this.services.mcp;
    await using _worktrees = this.services.worktrees;
    await using _housekeeping = this.housekeeping;
    await using _machines = this.services.machines;
    await this.services.terminals[Symbol.asyncDispose]();
  }

  #opened(id: string, past: readonly LogEvent[]): Conversation {
    if (this.#closed) throw new ProblemError('Muster is closing.');
    const known = this.#open.get(id);
    if (known) return known;
    const entry = this.services.log.conversation(id);
    if (!entry) throw new ProblemError('That conversation no longer exists.');
    const conversation = new Conversation(this.services, entry, {
      past,
      strategyTools: this.#strategyTools,
      onChange: (fault) => this.#changed(fault && problemOf(fault)),
    });
    this.#open.set(id, conversation);
    return conversation;
  }

  async #recover(): Promise<void> {
    const { home, worktrees, terminals, machines, log } = this.services;
    machines.recover();
    await terminals.recover().catch(logFault);
    await removeDeadScratch(home);
    const unacknowledged = await worktrees.recover().catch((error: unknown) => (logFault(error), []));
    await this.#followLinks();
    await finishRemovals(home).catch(logFault);
    for (const landed of unacknowledged) {
      try {
        const parts = readLandingId(landed.id);
        const conversation = parts && log.conversation(parts[1]) && this.conversation(parts[1]);
        if (
          !conversation ||
          (await ifFree(conversation, () => recordRecovered(conversation.journal, parts, landed.applied)))
        )
          await landed.acknowledge();
      } catch (error) {
        logFault(error);
      }
    }
    const unsaved = new Set(unsavedConversations(home));
    const keep: string[] = [];
    for (const entry of log.conversations()) {
      if (unsaved.delete(entry.id) || isBusy(entry)) keep.push(...(await this.#recoverOne(entry)));
    }
    for (const deleted of unsaved) markUnsaved(home, deleted, false);
    await worktrees.sweep(new Set(keep));
  }

  /** A moved project that left a link behind resolves to another store, so its work is moved there in advance. */
  async #followLinks(): Promise<void> {
    for (const from of new Set(this.services.log.conversations().map(({ project }) => project))) {
      const to = realPath(from);
      if (to !== from && existsSync(to)) await this.#moveProject(from, to, true).catch(logFault);
    }
  }

  async #moveProject(from: string, to: string, isLinked: boolean): Promise<void> {
    const conversations = this.conversationsWhere(({ project }) => project === from);
    await moveProject(this.services, conversations, from, to, isLinked);
  }

  /** Recovers one conversation, and returns the worktrees that it still needs. A failure affects no other. */
  async #recoverOne(entry: ConversationEntry): Promise<string[]> {
    const { id, title } = entry;
    const { home, worktrees } = this.services;
    try {
      const conversation = this.conversation(id);
      if (conversation.journal.events.some(isUnreadable)) {
        markUnsaved(home, id, true);
        if (isBusy(conversation.info())) this.#notRecovered(title, 'some of its events cannot be read.');
      }
      // Taking the lock is what closes the interrupted runs.
      await ifFree(
        conversation,
        () => {},
        (error) => this.#notRecovered(title, error),
      );
      return neededWorktrees(conversation.journal, conversation.project.folder());
    } catch (error) {
      if (!this.#closed) this.#notRecovered(title, error);
      return worktrees.project(dirOf(entry)).leased();
    }
  }

  #notRecovered(title: string, error: unknown): void {
    const message = `The conversation "${oneLine(title, 60)}" could not be fully recovered: ${messageOf(error)} Its work is kept, and Muster tries again when it next starts.`;
    if (error instanceof Error) logFault(error);
    if (this.#told.has(message)) return;
    this.#told.add(message);
    // The command line has no window in which to show the message.
    if (this.#listeners.size === 0) console.error(message);
    this.#changed({ message });
  }

  #changed(fault?: Problem): void {
    for (const listener of this.#listeners) listener(fault);
  }
}

/** Removes the worktrees that a dead process was making or removing. */
async function finishRemovals(home: string): Promise<void> {
  for (const { id } of notedRemovals(home)) {
    using lock = lockConversation(home, id);
    if (lock) await removeNoted(home, id).catch(logFault);
  }
}

async function ifFree(conversation: Conversation, act: () => void, onFault = logFault): Promise<boolean> {
  if (conversation.held) return false;
  try {
    await conversation.command(act);
    return true;
  } catch (error) {
    if (!(error instanceof ConversationBusy)) onFault(error);
    return false;
  }
}
