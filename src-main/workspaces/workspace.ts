import type { Program } from '../terminals/program';
import type { BorrowedView, PipedProcess, Terminal } from '../terminals/terminal';
import type { Capture } from '../worktrees/worktrees';

/** Where a run's work is done: its files, and the programs that work on them. Disposing of it ends those programs. */
export interface Workspace extends AsyncDisposable {
  files(): Promise<FileOperations>;
  /** The lasting shell. Every call gives the same one. */
  terminal(): Promise<Terminal>;
  /** Starts a program in the workspace's folder, confined like the terminal. `program.env` adds to its variables. */
  spawn(program: Program): Promise<PipedProcess>;
  /** Saves its files as a tree of the project's store. Ignored files are left out, unless `written` names them. */
  capture(written: readonly string[]): Promise<Capture>;
}

/** An ignored folder of the user's that is mounted at `target` for the run's terminal. */
export interface BorrowedFolder {
  target: string;
  /** A dependency folder is never written by a file tool, since nothing in it can land. */
  isDependency: boolean;
  /** Null when a command has deleted the mount, and the folder is an ordinary one. */
  view(): Promise<BorrowedView | null>;
}

export interface FileOperations {
  /** The real path of the folder. Nothing outside it can be written. */
  dir: string;
  /** The user's project, so that an absolute path into it can be answered with the right relative one. */
  project: string;
  /** The path at which the run's terminal shows `dir`. A path that starts with it means the same file in `dir`. */
  seenAt?: string;
  borrowed: readonly BorrowedFolder[];
  /** Credentials and Muster's own data. They matter when they lie inside `dir`, as in the user's home folder. */
  hidden: readonly string[];
  /** For a subagent: whether a path of the user's is a secret that a worktree would not be given. */
  isWithheld?(path: string): Promise<boolean>;
  /** Runs a read-only git command there, without trusting any config that a subagent could have written. */
  git(args: readonly string[], signal: AbortSignal): Promise<string>;
}
