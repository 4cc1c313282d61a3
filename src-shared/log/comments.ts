import { z } from 'zod';
import { workSchema } from '../review';
import { event } from './event';

/** Lines of one version of a file, which is a blob in the store. They count from 1, and include `end`. */
export const linesSchema = z
  .object({
    side: z.enum(['old', 'new']),
    blob: z.string().regex(/^[0-9a-f]{40}$/, 'is not the id of an object in the store'),
    start: z.int().positive(),
    end: z.int().positive(),
  })
  .refine(({ start, end }) => start <= end, 'must not end before they start');
export type Lines = z.infer<typeof linesSchema>;

/** What a comment or a finding is about. Without `lines` it is about the whole file, or without `path` the whole change. */
export const anchorSchema = z.object({
  /** The row of the review in which it was made. A run's latest work has the run's id. */
  changeId: z.string(),
  path: z.string(),
  lines: linesSchema.nullable(),
});
export type Anchor = z.infer<typeof anchorSchema>;

const commentSchema = anchorSchema.extend({
  id: z.string(),
  text: z.string(),
  /** The code on the lines, which is cut short if there is much of it. */
  quote: z.string(),
  /** The run that the comment goes to, or null for the main agent. */
  to: z.string().nullable(),
  /** The finding that the user took to make this comment. */
  findingId: z.string().optional(),
});
export type SavedComment = z.infer<typeof commentSchema>;

/** One row of the review. */
export const reviewedSchema = z.object({ id: z.string(), runId: z.string().nullable(), work: z.array(workSchema) });
export type Reviewed = z.infer<typeof reviewedSchema>;

/** What a run that "Review with an agent" started is to review. `tree` is its folder, with those changes in place. */
export const reviewTaskSchema = z.object({ tree: z.string(), changes: z.array(reviewedSchema) });

/** A comment is sent by a `message` event that names it, so no crash can send it twice or lose it. */
export const commentEvents = [
  /** This comes again, with the same id, when the comment is edited. */
  event('comment_saved', { comment: commentSchema }),
  event('comment_removed', { commentId: z.string() }),
  event('finding_dismissed', { findingId: z.string() }),
  /** The user has looked at a row of the review, as it was after the event whose `seq` is `saw`. */
  event('change_seen', { changeId: z.string(), saw: z.number() }),
] as const;
