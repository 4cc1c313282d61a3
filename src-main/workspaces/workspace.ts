import type { SpawnedProgram } from '../terminals/program';
import type { PipedProcess, RunTerminal } from '../terminals/terminal';
import type { Capture } from '../worktrees/worktrees';
import type { FileOperations } from './file-operations';

/** Where a run's work is done: its files, and the programs that work on them. Disposing of it ends those programs. */
export interface Workspace extends AsyncDisposable {
  files(): Promise<FileOperations>;
  /** Returns the lasting shell. Every call returns the same one. */
  terminal(): Promise<RunTerminal>;
  /** Starts a program in the workspace's folder, confined like the terminal. `program.env` adds to its variables. */
  spawn(program: SpawnedProgram): Promise<PipedProcess>;
  /** Saves the workspace's files as a tree in the store. Ignored files are left out, unless `written` names them. */
  capture(written: readonly string[]): Promise<Capture>;
}
