import { z } from 'zod';
import type { Change, FileChange } from './log/changes';

const objectId = z.string().regex(/^[0-9a-f]{40}$/, 'is not the id of an object in the store');

/** The ids go into git's command line, so nothing else may pass for one. */
export const treesSchema = z.object({ base: objectId, result: objectId });

/** One piece of work: a run's pending change, or an entry of the record. */
export const workSchema = z.object({
  change: treesSchema,
  /** This is null for an edit of the main agent's. */
  runId: z.string().nullable(),
  /** The only files that count, where some were undone. */
  paths: z.array(z.string()).optional(),
});
export type Work = z.infer<typeof workSchema>;

export interface FileVersion {
  mode: string;
  id: string;
}

/** One diff that the review shows: the file at `path`, between the two trees of `change`. */
export interface ReviewFile extends FileChange {
  /** This tells the file from the others of its list. It is the path, unless the path is listed more than once. */
  id: string;
  /** Other files may differ between these trees too. Only this file's diff is the agents' work. */
  change: Change;
  /** The file's path in `change.base`, if it was renamed. */
  oldPath?: string;
  from: FileVersion | null;
  to: FileVersion | null;
  /** The pieces of work that the diff adds up, oldest first. */
  work: Omit<Work, 'paths'>[];
  /** The run that wrote the file last, or null for the main agent. */
  runId: string | null;
  /** A file is listed in parts, counted from 1, where someone else changed the agents' lines between two writes. */
  part?: number;
  /** The command during which the file changed, where that may have been someone else's doing. */
  during?: string;
}

/** A hunk as `git diff` heads it, with three lines of context. */
export interface HunkRange {
  index: number;
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
}
