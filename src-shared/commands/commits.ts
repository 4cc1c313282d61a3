import { z } from 'zod';
import type { CommitOutcome, CommitPreview } from '../commits';
import { pieceSchema } from '../log/commits';
import { command, inConversation } from './command';

const paths = z.array(z.string());
const asked = inConversation.extend({
  /** The files that changed during a command, and that the user says are the agents' work. */
  includes: paths,
  /** The files that the user wants committed as they are, with their own lines too. */
  whole: paths.optional(),
});
/** The work of one commit, as a preview gave it, less the files in `without`. */
const selection = z.object({ pieces: z.array(pieceSchema).min(1), without: paths.optional() });
const message = z
  .string()
  .trim()
  .min(1, 'A commit needs a message. Write one.')
  .refine((text) => !text.includes('\0'), 'A message cannot hold a NUL character. Remove it.');

export const commitCommands = {
  /** Returns what would be committed now. It changes nothing, and throws if the repository can take no commit. */
  'commit.preview': command<CommitPreview>()(asked),
  /** Returns a unified diff of what the last of these commits would do to one file. */
  'commit.diff': command<string>()(asked.extend({ commits: z.array(selection).min(1), path: z.string() })),
  /** Has the model draft a message for this work. `paths` are the files that the commit would change. */
  'commit.draft': command<string>()(inConversation.extend({ pieces: z.array(pieceSchema).min(1), paths })),
  /** Makes the commits in order, up to the first that fails. What is committed already is passed over. */
  'commit.make': command<CommitOutcome>()(
    asked.extend({
      commits: z.array(selection.extend({ message })).min(1),
      /** The branch that the user saw. Nothing is committed on any other. */
      branch: z.string().nullable(),
      /** Commits although the work landed on a branch that this one does not continue. */
      anyway: z.boolean().optional(),
    }),
  ),
  /** Ends the drafts and the commit that are under way, and none of the conversation's other work. */
  'commit.stop': command()(inConversation),
  /** Asks the main agent to mend what a hook refused in the latest commit that failed. */
  'commit.handOver': command()(inConversation),
};
