import { z } from 'zod';
import { MAX_COMMENT_CHARS, type Notes, type Refusal, type SinceLastLook } from '../comments';
import { type Lines, linesSchema, reviewedSchema } from '../log/comments';
import { workSchema } from '../review';
import { command, id, inConversation, text } from './command';

const commentText = text.max(MAX_COMMENT_CHARS, `is over ${MAX_COMMENT_CHARS} characters. Split it in two`);
/** Null stands for the main agent. */
const recipient = id.nullable();
const ofComment = inConversation.extend({ commentId: id });
const ofFinding = inConversation.extend({ findingId: id });

/** Lines of a diff that the review shows, with the pieces of work that the diff adds up, oldest first. */
const shownLinesSchema = z.object({
  path: z.string().min(1),
  oldPath: z.string().optional(),
  /** This is null for the whole file. */
  lines: linesSchema.nullable(),
  work: z.array(workSchema),
});
export type ShownLines = z.infer<typeof shownLinesSchema>;

export const commentCommands = {
  'comments.list': command<Notes>()(inConversation),
  /** Returns the run that wrote these lines, or null if the main agent or no agent did. */
  'comments.author': command<string | null>()(inConversation.extend({ on: shownLinesSchema })),
  /** Saves a comment under the caller's id, so that a second try adds no second one. Without `to`, it is for the author. */
  'comments.add': command()(
    ofComment.extend({ changeId: id, on: shownLinesSchema, text: commentText, to: recipient.optional() }),
  ),
  'comments.edit': command()(ofComment.extend({ text: commentText.optional(), to: recipient.optional() })),
  /** Deletes an unsent comment, or takes a sent one off its lines. */
  'comments.remove': command()(ofComment),
  /** Sends all unsent comments, in one message for each agent. Returns the agents that could not take theirs. */
  'comments.send': command<Refusal[]>()(inConversation),
  /** Returns where each range of lines is in another version of its file, or null if it has changed. */
  'comments.follow': command<(Pick<Lines, 'start' | 'end'> | null)[]>()(
    inConversation.extend({ moves: z.array(z.object({ lines: linesSchema, to: linesSchema.shape.blob })) }),
  ),
  /** Notes that the user looks at a change, as it was after the event `saw`. Returns what is new since their last look. */
  'comments.look': command<SinceLastLook | null>()(inConversation.extend({ change: reviewedSchema, saw: z.number() })),
  /** Starts `reviewer` on these changes. */
  'comments.review': command()(inConversation.extend({ changes: z.array(reviewedSchema).min(1) })),
  'comments.dismiss': command()(ofFinding),
  /** Makes an unsent comment of a finding. */
  'comments.take': command()(ofFinding),
};
