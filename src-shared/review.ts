import { z } from 'zod';
import type { Change, FileChange } from './log/changes';

export const objectId = z.string().regex(/^[0-9a-f]{40}$/, 'is not the id of an object in the store');

/** The ids go into git's command line, so nothing else may pass for one. */
const treesSchema = z.object({ base: objectId, result: objectId });

/** One piece of work: a run's pending change, or an entry of the record. */
export const workSchema = z.object({
  change: treesSchema,
  /** This is null for an edit of the main agent's. */
  runId: z.string().nullable(),
  /** The only files that count, where some were undone. */
  paths: z.array(z.string()).optional(),
  /** For an edit that a command made: the command, and the files that someone else may have changed meanwhile. */
  command: z.string().optional(),
  unproven: z.array(z.string()).optional(),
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
  work: Pick<Work, 'change' | 'runId'>[];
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

/** A file's content before and after, as blobs of the store. A side is null where there is no file. */
export const blobPairSchema = z.object({ from: objectId.nullable(), to: objectId.nullable() });
export type BlobPair = z.infer<typeof blobPairSchema>;

export interface Sides<Value> {
  from: Value | null;
  to: Value | null;
}

export interface TextBody {
  kind: 'text';
  /** A unified diff from its first `@@` on, with no carriage return at the end of a line. */
  hunks: string;
  encodings: Sides<string>;
  /** How the removed and the added lines end. */
  lineEnds: Sides<'LF' | 'CRLF' | 'mixed'>;
  /** Whether git takes the file for binary, as it does UTF-16. */
  isTranscoded: boolean;
}

/** What there is to show of one file. A `long` diff is sent on request, and a `huge` file is never read. */
export type FileBody = (TextBody | { kind: 'image' | 'binary' | 'long' | 'huge' }) & { bytes: Sides<number> };

/** Reads work from a project's store. It never looks at the folder, so what the user has done since does not show. */
export interface ReviewReader {
  /** Adds up pieces of work, oldest first, into one diff for each file. */
  files(work: readonly Work[]): Promise<ReviewFile[]>;
  /** Returns a body for each pair. With `whole`, a long diff is sent too. */
  bodies(pairs: readonly BlobPair[], whole: boolean): Promise<FileBody[]>;
  /** Returns all of a file's text, with its lines ended as in `TextBody.hunks`. */
  text(id: string): Promise<string>;
  /** Returns an image as a `data:` address. */
  image(id: string): Promise<string>;
}
