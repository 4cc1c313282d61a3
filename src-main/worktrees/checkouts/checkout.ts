import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { codeOf } from '../../../src-shared/problem';
import { removeFileSync } from '../../common/held-files';
import { writeWhole } from '../../common/write-whole';
import { tryLock } from '../../storage/file-lock';
import { dropPending } from '../apply/pending-landing';
import { removeAll } from '../files';
import { layerOf, removeUnusedLayers } from '../overlays/layers';
import { statOf } from '../paths';
import { IGNORED_KINDS } from '../snapshots/ignored-kinds';
import { hasSoundChecksum } from '../store/object-files';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { wipe, type CleanFolders } from './wipe';

const leaseSchema = z.object({
  id: z.string(),
  /** The user's dependency folders and included files, of which nothing is ever captured. */
  provided: z.array(z.string()),
  /** The user's ignored files and folders that the worktree has, by paths from the root. */
  lent: z.array(z.object({ path: z.string(), kind: z.enum(IGNORED_KINDS) })).default([]),
  /** The ignored paths that the worktree lacks, because they look like secrets or are too large. */
  missing: z.array(z.string()).default([]),
  /** The ignored files that the run had generated before it was resumed. */
  restored: z.array(z.string()).default([]),
  borrowed: z.array(
    z.object({
      source: z.string(),
      target: z.string(),
      withheld: z.array(z.string()).default([]),
      isDependency: z.boolean().default(true),
    }),
  ),
  readable: z.array(z.string()),
  /** The user's dependency folders that the worktree's links lead into. */
  linked: z.array(z.string()).default([]),
  /** The dependency folders of which the worktree has a copy of its own. */
  copies: z.array(z.object({ path: z.string(), at: z.number(), bytes: z.number() })).default([]),
  /** Whether the capture failed, so that the checkout is the only copy of the work. */
  isKept: z.boolean(),
  /** The tree that was checked out, from which a damaged index is made again. */
  tree: z.string().optional(),
  /** Whether this stands in for a lease that cannot be read. The checkout may hold a run's only copy of its work. */
  isUnreadable: z.boolean().optional(),
});
export type Lease = z.infer<typeof leaseSchema>;

/**
 * One folder of a pool. Its state is kept in the store, out of a subagent's reach: it is idle and clean, or leased to
 * a run, or with neither mark, in need of a wipe. Only the holder of its lock changes it.
 */
export class Checkout {
  readonly name: string;
  /** The checkout's files. For an overlay this is the upper layer, which has only what has changed. */
  readonly root: string;
  /** The layer that an overlay rests on. */
  readonly layer: string | undefined;
  /** The path at which all the files show. For an overlay it is a link, which is there while the overlay is mounted. */
  readonly view: string;
  readonly index: string;
  readonly excludes: string;
  /** The times of these two files say when the run got the checkout, and when `alignTimes` last ran on it. */
  readonly stamp: string;
  readonly alignedStamp: string;
  /** Queues the jobs that rewrite the index of a base, which many worktrees share. */
  readonly oneAtATime = pLimit(1);
  readonly #store: Store;
  readonly #state: string;
  readonly #clean: CleanFolders = new Map();
  #lock: Disposable | null = null;
  /** The tree that this process last filled the checkout with. */
  filledWith: Tree | undefined;

  constructor(store: Store, name: string) {
    this.#store = store;
    this.name = name;
    this.root = join(store.home.worktrees, store.key, name);
    this.layer = layerOf(name);
    this.view = this.layer ? `${this.root}.mounted` : this.root;
    this.#state = join(store.dir, 'slots', name);
    this.index = join(this.#state, 'index');
    this.excludes = join(this.#state, 'excludes');
    this.stamp = join(this.#state, 'stamp');
    this.alignedStamp = join(this.#state, 'aligned');
  }

  tryLock(): boolean {
    this.#lock = tryLock(join(this.#state, 'lock'));
    return this.#lock !== null;
  }

  unlock(): void {
    this.#lock?.[Symbol.dispose]();
    this.#lock = null;
  }

  /** Returns when the checkout became idle, or undefined if it is not idle. */
  idleSince(): Date | undefined {
    return statOf(join(this.#state, 'idle'))?.mtime;
  }

  lease(): Lease | null {
    const file = join(this.#state, 'lease');
    try {
      return existsSync(file) ? leaseSchema.parse(JSON.parse(readFileSync(file, 'utf8'))) : null;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return null;
      if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
      const blank = { id: this.name, provided: [], borrowed: [], readable: [] };
      return leaseSchema.parse({ ...blank, isKept: true, isUnreadable: true });
    }
  }

  /** Whether the checkout may be leased under this id. A lease's id begins with the checkout's name. */
  mayBe(id: string): boolean {
    if (!id.startsWith(`${this.name}-`)) return false;
    const lease = this.lease();
    return lease?.id === id || lease?.isUnreadable === true;
  }

  mark(state: Lease | 'idle' | 'dirty'): void {
    if (state === 'idle') return writeFileSync(join(this.#state, 'idle'), '');
    if (state !== 'dirty')
      return writeWhole(join(this.#state, 'lease'), JSON.stringify({ tree: this.filledWith, ...state }), {
        fsync: false,
      });
    for (const name of ['idle', 'lease']) removeFileSync(join(this.#state, name));
  }

  /** Writes only the files that differ from the tree, which also restores those that the last run changed. */
  async fill(tree: Tree, signal?: AbortSignal): Promise<void> {
    if (existsSync(this.root)) await this.#requireSoundIndex();
    mkdirSync(this.root, { recursive: true });
    await this.#store.git(['read-tree', '--reset', '-u', tree], { on: this, signal });
    this.filledWith = tree;
  }

  /** An overlay begins with no index, since most captures need none. */
  async requireIndex(): Promise<void> {
    if (this.filledWith && !existsSync(this.index)) await this.#store.git(['read-tree', this.filledWith], { on: this });
  }

  /** Git does not notice every kind of damage. An index that this process has written needs no check. */
  async #requireSoundIndex(): Promise<void> {
    if (!this.filledWith && !(await hasSoundChecksum(this.index))) throw new Error(`${this.index} is damaged.`);
  }

  async wipe(): Promise<void> {
    await this.#requireSoundIndex();
    dropPending(this.#store.home, this.root);
    removeFileSync(`${this.index}.lock`);
    // Each lease begins by writing the file of excludes, so without one no run has been here.
    await wipe(this, statOf(this.excludes)?.mtime ?? new Date(), this.#clean);
    removeFileSync(this.excludes);
  }

  async destroy(): Promise<void> {
    try {
      this.mark('dirty');
      dropPending(this.#store.home, this.view);
      for (const path of new Set([this.view, this.root])) await removeAll(path);
    } finally {
      this.unlock();
    }
    await removeAll(this.#state);
    if (this.layer) await removeUnusedLayers(this.#store);
  }
}
