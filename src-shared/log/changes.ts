import { z } from 'zod';

export const fileChangeSchema = z.object({
  /** The path is relative to the project, with forward slashes. */
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted']),
  additions: z.number(),
  deletions: z.number(),
  binary: z.boolean(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

/** A change is two trees in the project's store: the files before the work, and the files after it. */
export const changeSchema = z.object({ base: z.string(), result: z.string() });
export type Change = z.infer<typeof changeSchema>;
