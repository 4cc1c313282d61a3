import { z } from 'zod';
import { choicesSchema, type FilePreview } from '../log/record';
import { selectionSchema } from '../log/selection';
import { command, id, inConversation, ofRun } from './command';

/** What an undo or a redo does with each file. A file that is not named is undone only if agents surely changed it. */
const choices = choicesSchema.optional();
const ofTurn = inConversation.extend({ turnId: id });
/** With `entryId`, only that one of the run's landings is undone. */
const ofLanding = ofRun.extend({ entryId: id.optional() });
const undoing = z.union([ofLanding, ofTurn]).and(z.object({ redo: z.boolean().optional() }));
const landOptions = {
  anyway: z.boolean().optional(),
  ignoresWarnings: z.boolean().optional(),
  /** This is as in `conversation.send`, since a landing that goes back to its author sets agents to work. */
  unattended: z.boolean().optional(),
  side: z.enum(['user', 'subagent']).optional(),
};

export const landingCommands = {
  /** Returns a unified diff of the run's changes to one file, or of what one of its landings wrote there. */
  'run.diff': command<string>()(ofRun.extend({ path: z.string(), entryId: id.optional() })),
  /**
   * Lands runs in the order of their dependencies. An attempt takes the place of a rival that has landed, in one step.
   * `anyway` skips the verify command and any hold. `side` settles conflicts for the user's lines or the subagent's.
   * `together` verifies them as one, and lands all or none. `ignoresWarnings` lands without stopping to show a warning.
   */
  'landing.land': command()(
    inConversation.extend({ runIds: z.array(id).min(1), together: z.boolean().optional(), ...landOptions }),
  ),
  /**
   * Verifies and lands only some files and hunks of a run's work. The rest becomes the run's change. The landing's
   * `selected` then says what became of the part.
   */
  'landing.landSelected': command<{ hasLanded: boolean }>()(
    ofRun.extend({ selection: selectionSchema, ...landOptions }),
  ),
  /** This calls off the run's landing, if it is in the merge queue. */
  'landing.discard': command()(ofRun),
  'landing.undo': command()(ofLanding.extend({ choices })),
  'landing.redo': command()(ofRun.extend({ choices })),
  /** Stops the turn's work, then reverses its landings and the main agent's own edits, all or none. */
  'turn.undo': command()(ofTurn.extend({ choices })),
  'turn.redo': command()(ofTurn.extend({ choices })),
  /** Returns what an undo, or with `redo` a redo, would do to each file now. It changes nothing. */
  'undo.preview': command<FilePreview[]>()(undoing),
  /** Returns a diff of what an undo or a redo would do to one file. Where later edits overlap, it shows `restore`. */
  'undo.diff': command<string>()(undoing.and(z.object({ path: z.string() }))),
};
