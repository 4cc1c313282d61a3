import type { FileOperations, Reach } from '../workspaces/file-operations';

/** The files that a run's file tools work on, and the limits of what they may read. */
export interface RunFolder {
  files: FileOperations;
  reach: Reach;
}
