import type { FileOperations } from '../workspaces/workspace';

/** What a run may read beyond its folder, or is held to within it. */
export interface Reach {
  /** The real paths of the folders that hold skills' files. */
  skills?: readonly string[];
  /** For a sealed run, the only files that it can read, relative to its folder. */
  only: readonly string[] | null;
}

/** Where a run's file tools work. */
export type RunFolder = FileOperations & Reach;

export function runFolder(files: FileOperations, reach: Reach): RunFolder {
  return { ...files, ...reach };
}
