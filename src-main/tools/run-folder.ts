import type { FileOperations, Reach } from '../workspaces/file-operations';

export type { Reach };

/** Where a run's file tools work, and how far they reach. */
export interface RunFolder {
  files: FileOperations;
  reach: Reach;
}

export function runFolder(files: FileOperations, reach: Reach): RunFolder {
  return { files, reach };
}
