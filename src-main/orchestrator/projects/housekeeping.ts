import { join } from 'node:path';
import pLimit from 'p-limit';
import { type ConversationEntry, dirOf, isBusy } from '../../../src-shared/conversations';
import { messageOf } from '../../../src-shared/problem';
import { removeFile } from '../../common/held-files';
import { realPath } from '../../common/real-path';
import { contains } from '../../common/within';
import { type Cleanup, PendingCleanups, TEXT } from '../../storage/cleanups';
import { cachesFolder } from '../../terminals/sandboxes/caches';
import { removeAll } from '../../worktrees/files';
import { keyOf } from '../../worktrees/paths';
import type { StoreUpkeep } from '../../worktrees/store/store-upkeep';
import { notedRemovals } from '../branches/removal';
import { callerPaths } from '../callers/presence';
import { scratchOf } from '../commits/endings';
import { lockConversation } from '../conversation/conversation';
import { replacedFolder } from '../landings/undo/undo-receipt';
import { keptStatesFolder } from '../outside/process/program';
import type { Services } from '../services';
import { type Needs, needsOf } from './needs';

const ROUND_MS = 5000;
const LONG_ROUND_MS = 60 * 60 * 1000;
/** Packing may delay a quit by this long. Whatever is cut short is done at a later launch. */
const AT_QUIT_MS = 8000;
/** After a failure, such as a full disk, trying again at every round would only add to the trouble. */
const AFTER_FAILURE_MS = 5 * 60 * 1000;
const ORPHAN_MS = 30 * 24 * 60 * 60 * 1000;

/**
 * A folder that has become a link uses the store of its target, and may still have a store of its own. A branch has its
 * own store, and what it has brought into the user's folder is in that folder's.
 */
function storeKeysOf({ project, branch }: ConversationEntry): Set<string> {
  return new Set([project, ...(branch ? [branch.dir] : [])].flatMap((dir) => [keyOf(dir), keyOf(realPath(dir))]));
}

/** Keeps the disk in use bounded, in the background: it frees what deleted conversations left, and packs stores that grow. */
export class Housekeeping implements AsyncDisposable {
  readonly #services: Pick<Services, 'home' | 'log' | 'worktrees'>;
  readonly #cleanups: PendingCleanups;
  readonly #rounds = pLimit(1);
  readonly #cutShort = new AbortController();
  readonly #failedAt = new Map<string, number>();
  /** Stores that were only packed, because they were in use. They may hold snapshots that nothing refers to. */
  readonly #uncollected = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #longRoundAt = Date.now();
  #hasLookedForOrphans = false;
  #isQuitting = false;

  constructor(services: Pick<Services, 'home' | 'log' | 'worktrees'>) {
    this.#services = services;
    this.#cleanups = new PendingCleanups(services.home);
    this.#schedule();
  }

  /** Call this before a conversation's log is deleted, so that its other files are removed even after a crash. */
  noteDeletion(id: string): void {
    const entry = this.#services.log.conversation(id);
    if (!entry) return;
    this.#failedAt.clear();
    for (const target of [TEXT, ...storeKeysOf(entry)]) this.#cleanups.add({ conversationId: id, target });
  }

  /** Does whatever is due and can be done now. It never rejects. */
  round(): Promise<void> {
    return this.#rounds(async () => {
      await this.#tryJob('round', () => this.#round());
      this.#schedule();
    });
  }

  /** Frees the idle worktrees and everything that no conversation needs. Nothing is kept for the `dropped` runs. */
  async freeAll(dropped: ReadonlySet<string>): Promise<void> {
    await this.round();
    await this.#rounds(async () => {
      for (const store of this.#services.worktrees.stores()) await this.#free(store, dropped);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isQuitting = true;
    this.#failedAt.delete(TEXT);
    using _deadline = setTimeout(() => this.#cutShort.abort(), AT_QUIT_MS);
    await this.round();
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (!this.#isQuitting) this.#timer = setTimeout(() => void this.round(), ROUND_MS).unref();
  }

  async #round(): Promise<void> {
    const { log, worktrees } = this.#services;
    // A conversation that still exists is about to be deleted, or could not be.
    const cleanups = this.#cleanups.all().filter(({ conversationId }) => !log.conversation(conversationId));
    const byTarget = Map.groupBy(cleanups, ({ target }) => target);
    const stores = new Map(worktrees.stores().map((store) => [store.key, store]));
    for (const [target, due] of byTarget) {
      await this.#tryJob(target, async () => {
        const isDone =
          target === TEXT ? await this.#removeText(due) : await this.#removeFiles(target, stores.get(target));
        if (isDone) for (const cleanup of due) this.#cleanups.remove(cleanup);
      });
    }
    const isLong = !this.#isQuitting && (!this.#hasLookedForOrphans || Date.now() - this.#longRoundAt > LONG_ROUND_MS);
    for (const store of stores.values()) {
      await this.#tryJob(store.key, async () => {
        await this.#bound(store);
        if (isLong) await this.#expire(store);
      });
    }
    if (!isLong) return;
    this.#hasLookedForOrphans = true;
    this.#longRoundAt = Date.now();
    await worktrees.emptyTrash();
  }

  async #removeText(cleanups: readonly Cleanup[]): Promise<boolean> {
    const { home, log } = this.#services;
    const projects = new Set(log.conversations().map(({ project }) => project));
    for (const { conversationId } of cleanups) {
      await removeFile(join(home, 'locks', `conversation-${conversationId}`));
      for (const path of Object.values(callerPaths({ home, conversationId }))) await removeAll(path);
      await removeAll(replacedFolder(home, conversationId));
      await removeAll(keptStatesFolder(home, conversationId));
      await removeAll(scratchOf({ home, conversationId }));
      const scratch = join(home, 'scratch', conversationId);
      if (!projects.values().some((project) => contains(scratch, project))) await removeAll(scratch);
    }
    const isDone = await log.scrub(this.#isQuitting && !log.conversations().some(isBusy));
    if (!isDone) this.#failedAt.set(TEXT, Date.now());
    return isDone;
  }

  async #removeFiles(key: string, store: StoreUpkeep | undefined): Promise<boolean> {
    if (store && !(await this.#free(store))) return false;
    if (this.#usersOf(key).length === 0) await removeAll(join(cachesFolder(this.#services.home), key));
    return true;
  }

  async #free(store: StoreUpkeep, dropped?: ReadonlySet<string>): Promise<boolean> {
    if (this.#isAtWork(store.key)) return false;
    await store.removeUnclaimed(async () => (await this.#needs(store.key, dropped))?.worktrees, 'released');
    return this.#collect(store, true, dropped);
  }

  async #bound(store: StoreUpkeep): Promise<void> {
    const hasGrown = await store.hasGrown();
    const isDue = hasGrown || (this.#uncollected.has(store.key) && !this.#isQuitting);
    if (!isDue || (await this.#collect(store, false)) || !hasGrown) return;
    await store.pack(this.#cutShort.signal);
    this.#uncollected.add(store.key);
  }

  /** A store with no conversation is kept for a while, because the database that names it may yet be restored. */
  async #expire(store: StoreUpkeep): Promise<void> {
    await store.expireWorktrees();
    if (!this.#isAtWork(store.key))
      await store.removeUnclaimed(async () => (await this.#needs(store.key))?.worktrees, 'kept');
    if (Date.now() - store.lastOpenedAt() > ORPHAN_MS && this.#usersOf(store.key).length === 0) await this.#free(store);
  }

  async #collect(store: StoreUpkeep, isThorough: boolean, dropped?: ReadonlySet<string>): Promise<boolean> {
    const needed = async (): Promise<ReadonlySet<string> | null> => {
      // Work under way holds trees that no event names yet. Once it has ended, the log names every tree that counts.
      if (this.#isAtWork(store.key)) return null;
      store.unpin();
      const needs = await this.#needs(store.key, dropped);
      await this.#services.log.sync();
      return needs?.objects ?? null;
    };
    const isDone = await store.collect({ needed, isThorough, signal: this.#cutShort.signal });
    if (isDone) this.#uncollected.delete(store.key);
    return isDone;
  }

  async #needs(key: string, dropped?: ReadonlySet<string>): Promise<Needs | null> {
    const ids = this.#usersOf(key).map(({ id }) => id);
    const needs = await needsOf(this.#services.log, ids, dropped);
    if (!needs) this.#failedAt.set(`needs of ${key}`, Date.now());
    return needs;
  }

  /** Returns the conversations that have begun, and whose snapshots are in this store. */
  #usersOf(key: string): ConversationEntry[] {
    const { log } = this.#services;
    const byFolder = Map.groupBy(log.conversations(), dirOf);
    return [...byFolder.values()]
      .flatMap((entries) => (entries[0] && storeKeysOf(entries[0]).has(key) ? entries : []))
      .filter((entry) => isBusy(entry) || log.hasEvents(entry.id));
  }

  /** A store also counts as at work for a while after its logs could not be read, so that rounds do not reread them. */
  #isAtWork(key: string): boolean {
    if (this.#hasJustFailed(`needs of ${key}`)) return true;
    // A branch that is being made has snapshots before any conversation names its folder.
    if (notedRemovals(this.#services.home).some(({ dir }) => keyOf(dir) === key)) return true;
    return this.#usersOf(key).some((entry) => {
      if (!isBusy(entry)) return false;
      using lock = lockConversation(this.#services.home, entry.id);
      return lock === null;
    });
  }

  #hasJustFailed(name: string): boolean {
    return Date.now() - (this.#failedAt.get(name) ?? -Infinity) < AFTER_FAILURE_MS;
  }

  /** Runs a job and reports its failure. A failed job loses nothing, and does not keep the others from running. */
  async #tryJob(name: string, job: () => Promise<void>): Promise<void> {
    if (this.#hasJustFailed(name) || this.#cutShort.signal.aborted) return;
    try {
      await job();
    } catch (error) {
      this.#failedAt.set(name, Date.now());
      if (!this.#cutShort.signal.aborted)
        console.error(`muster: some space could not be freed yet: ${messageOf(error)}`);
    }
  }
}
