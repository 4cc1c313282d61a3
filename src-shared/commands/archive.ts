import { z } from 'zod';
import type { SearchHit } from '../conversations';
import { accepted } from './branches';
import { command, id, inConversation } from './command';

export const archiveCommands = {
  /** Returns the conversations whose title or text holds all the words, each with its latest match. */
  'archive.search': command<SearchHit[]>()(z.object({ query: z.string().max(500) })),
  /** Asks where to save, and returns the path, or null if the user cancelled. */
  'archive.export': command<string | null>()(inConversation.extend({ format: z.enum(['markdown', 'json']) })),
  /** Returns what deleting the conversation would lose, beside the conversation itself. */
  'archive.losses': command<{ scratchFiles: string[]; unlanded: number; tryoutEdits?: string[] }>()(inConversation),
  /** Stops the conversation and deletes it, with its scratch folder. A project's folder is never touched. */
  'archive.delete': command()(inConversation.extend({ accepted })),
  /** Returns an attached image as base64, or the text of any other attachment. */
  'archive.attachment': command<string>()(inConversation.extend({ attachmentId: id })),
};
