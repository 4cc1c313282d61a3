import { z } from 'zod';
import { command, inConversation } from './command';

/** `path` is relative to the project, with forward slashes and no links. */
export type FilePreview = { path: string; size: number } & (
  | { kind: 'text'; text: string; cut: boolean }
  | { kind: 'image'; mimeType: string; data: string }
  | { kind: 'none'; why: string }
);

/** A path that leads out of the conversation's project, also through a link, is refused. */
const ofFile = inConversation.extend({ path: z.string().min(1).max(4096) });

export const fileCommands = {
  /** Returns the project's files and folders that match best and are not ignored. A folder ends in a slash. */
  'files.complete': command<string[]>()(inConversation.extend({ query: z.string().max(500) })),
  /** The end of a path is enough, if only one file's path ends that way. */
  'files.preview': command<FilePreview>()(ofFile),
  /** A file that could run as a program is shown in its folder instead, and the response says why. */
  'files.open': command<string | null>()(ofFile),
  'files.reveal': command()(ofFile),
  /** Asks where to save, and returns the path, or null if the user cancelled. Only Markdown can become a PDF. */
  'files.saveAs': command<string | null>()(ofFile.extend({ format: z.enum(['copy', 'pdf']) })),
};
