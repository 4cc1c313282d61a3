import { z } from 'zod';
import { changeSchema } from './changes';
import { event } from './event';

export const branchEvents = [
  /** The branch got a worktree. Its work is whatever differs from `start.result` from now on. */
  event('branch_opened', {
    name: z.string(),
    /** The latest commit that the branch shared with the user's folder. */
    commit: z.string(),
    /** That commit's files, before and after the user's uncommitted work was copied over them. */
    start: changeSchema,
  }),
  /** `tree` is the branch's work as it was brought, and `applied` is what that changed in the user's folder. */
  event('branch_brought', { tree: z.string(), applied: changeSchema, paths: z.array(z.string()) }),
  /** The latest bringing that still stood was undone. It is the event `broughtSeq`. */
  event('branch_taken_back', { broughtSeq: z.number() }),
  /** The worktree was removed. It was on `commit` and held the files of `tree`, of which `uncommitted` were only there. */
  event('branch_archived', { commit: z.string(), tree: z.string(), uncommitted: z.array(z.string()) }),
  event('branch_restored', {}),
] as const;
