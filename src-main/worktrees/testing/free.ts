import type { Worktrees } from '../worktrees';

/** Frees the idle worktrees, and every tree that is neither in `keep` nor in use by a live process. */
export async function free(manager: Worktrees, keep: string[] = []) {
  const signal = new AbortController().signal;
  for (const store of manager.stores())
    await store.collect({ needed: async () => new Set(keep), isThorough: true, signal });
}
