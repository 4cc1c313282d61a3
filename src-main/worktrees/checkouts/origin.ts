import type { Layout } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import type { Pool } from './pool';

/** A snapshot of the user's folder, and when it began, in milliseconds since 1970. */
export interface TimedSnapshot {
  tree: Tree;
  at: number;
}

/** The project that a worktree is a copy of. */
export interface Origin {
  store: Store;
  pool: Pool;
  layout: Layout;
  snapshot: () => Promise<Tree>;
  /** The last snapshot that this process took. */
  latest: () => Promise<TimedSnapshot>;
}
