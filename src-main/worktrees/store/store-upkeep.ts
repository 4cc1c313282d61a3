/** What a log last says of a worktree: that a run took it, was captured from it, needs it kept, or has given it up. */
export type Claim = 'unsaved' | 'captured' | 'kept' | 'released';

export interface Collection {
  /** Returns the ids to keep, some of which may name nothing. A null result calls the collection off. */
  needed(this: void): Promise<ReadonlySet<string> | null>;
  /** Whether to delete what only saves time, too: the idle checkouts and the latest snapshot. */
  isThorough: boolean;
  signal: AbortSignal;
}

/** What keeps one project's store and worktrees from growing. */
export interface StoreUpkeep {
  readonly key: string;
  lastOpenedAt(): number;
  /** Whether this process has made the store grow enough to be worth packing. */
  hasGrown(): Promise<boolean>;
  /** Makes the store smaller without deleting any tree, so the store may be in use meanwhile. */
  pack(signal: AbortSignal): Promise<void>;
  /** Lets go of the trees that this process has handed out. */
  unpin(): void;
  /** Deletes every tree that is neither needed nor pinned. Returns false if the store is in use, and it must wait. */
  collect(collection: Collection): Promise<boolean>;
  /** Deletes the worktrees that have long been idle. */
  expireWorktrees(): Promise<void>;
  /** Deletes the leased worktrees that no run needs. `read` gives the claims by id, and `unnamed` stands for a missing one. */
  removeUnclaimed(read: () => Promise<ReadonlyMap<string, Claim> | undefined>, unnamed: Claim): Promise<void>;
}
