import { z } from 'zod';
import { changeSchema } from './changes';
import { event } from './event';

const tryoutId = z.string();
/** The result of each run's change, by run id, as the tryout's folder has it. */
const results = z.record(z.string(), z.string());

export const tryoutEvents = [
  /** `tree` is what the folder holds. Whatever differs from it later is the user's edit. */
  event('tryout_opened', {
    tryoutId,
    worktreeId: z.string(),
    runIds: z.array(z.string()),
    tree: z.string(),
    results,
    /** What the set-up command wrote, which is part of `tree` and of no change. */
    setUp: changeSchema,
    /** The commit that the user was on. */
    head: z.string().optional(),
  }),
  /** The user's edits have joined a run's change, whose `run_captured` comes just before. `tree` includes them. */
  event('tryout_edited', { tryoutId, runId: z.string(), paths: z.array(z.string()), tree: z.string(), results }),
  /** The folder is about to be given this tree. The event comes first, so that no crash makes that look like an edit. */
  event('tryout_updating', { tryoutId, tree: z.string(), results }),
  event('tryout_updated', { tryoutId, isWritten: z.boolean() }),
  event('tryout_closed', { tryoutId, worktree: z.object({ id: z.string(), state: z.literal('released') }) }),
] as const;
