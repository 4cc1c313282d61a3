import type { BorrowedView } from '../terminals/terminal';

/** An ignored folder of the user's that is mounted at `target` for the run's terminal. */
export interface BorrowedFolder {
  target: string;
  /** A dependency folder is never written by a file tool, since nothing in it can land. */
  isDependency: boolean;
  /** Null when a command has deleted the mount, and the folder is an ordinary one. */
  view(): Promise<BorrowedView | null>;
}

/** Where a run's file tools work. */
export interface RunFolder {
  /** The real path of the folder. Nothing outside it can be written, and only `skills` can be read. */
  dir: string;
  /** The user's project, so that an absolute path into it can be answered with the right relative one. */
  project: string;
  /** The path at which the run's terminal shows `dir`. A path that starts with it means the same file in `dir`. */
  seenAt?: string;
  borrowed: readonly BorrowedFolder[];
  /** Credentials and Muster's own data. They matter when they lie inside `dir`, as in the user's home folder. */
  hidden: readonly string[];
  /** The real paths of the folders that hold skills' files. */
  skills?: readonly string[];
  /** For a subagent: whether a path of the user's is a secret that a worktree would not be given. */
  isWithheld?(path: string): Promise<boolean>;
  /** For a sealed run, the only files that it can read, relative to `dir`. */
  only: readonly string[] | null;
  /** Runs a read-only git command there, without trusting any config that a subagent could have written. */
  git(args: readonly string[], signal: AbortSignal): Promise<string>;
}
