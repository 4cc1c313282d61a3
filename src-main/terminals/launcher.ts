import pLimit from 'p-limit';
import type { Platform } from '../common/platform';
import { shellWord } from '../common/shell-word';
import { watchSuspension } from '../common/suspension';
import type { Environment } from './environment';
import type { TerminalFolder } from './private-folders';
import type { Program, SpawnedProgram } from './program';
import type { Pausing } from './shells/process-marks';
import type { OverlayView, TerminalSpec } from './terminal';

export const START_DEADLINE_MS = 60_000;
export const KILL_DEADLINE_MS = 10_000;

/** What all the shells of one run have in common. */
export interface ShellContext {
  platform: Platform;
  /** The paths in `root`, `cwd` and `original` hold no links. */
  spec: TerminalSpec;
  folder: TerminalFolder;
  environment: Environment;
  /** Holds `PORT` for a worktree's terminal. A launcher passes it on where ports are shared. */
  port: Environment;
}

export interface LaunchRequest extends ShellContext {
  /** The file that the shell runs each time, and the file in which it saves its folder and variables. */
  files: { command: string; state: string };
  mark: string;
  /** The program to run on pipes. Without a program, the launch starts a lasting shell on a pseudo-terminal. */
  program?: SpawnedProgram;
}

/** How to start a shell, and how to end it. */
export interface Launch extends Program {
  /** The folder to start in, for a program that does not change to its folder by itself. */
  cwd?: string;
  /** Says where the program's `readOnly` and `state` are not fully enforced. */
  limits?: readonly string[];
  /** What the program uses, which is disposed of once the program is gone. */
  held?: Disposable;
  /** Kills all that the shell started. `pid` is the id of the launched program, or null when that has exited. */
  kill(pid: number | null): Promise<void>;
  /** Maps each of the shell's processes, itself included, to its parent. Absent where processes cannot be listed. */
  processes?(): Promise<Map<string, string>>;
  /** Freezes or resumes the shell and all that it has started. Absent on Windows, which cannot do that. */
  pause?(signal: Pausing): Promise<unknown>;
  /** Tells the shell and all that it has started that their terminal is closing. Absent where that kills them at once. */
  hangUp?(): Promise<unknown>;
  /** Says what has changed on this machine if the shell is no longer confined as it was, and otherwise gives null. */
  outdated?(): string | null;
}

/** A backend, as the shells of one run see it. It launches a new shell after each timeout, stop or `exit`. */
export interface Launcher extends Partial<AsyncDisposable> {
  /** Whether writes outside `root` are kept from the user's files. */
  confined: boolean;
  mountsBorrowed: boolean;
  launch(request: LaunchRequest): Launch | Promise<Launch>;
  /** Returns the name that the shells have for a path of this machine. Absent where the two are always the same. */
  pathInside?(this: void, path: string): string;
  view?(context: ShellContext, target: string): Promise<OverlayView | null>;
  /** Called before each command, and before the command's shell is checked or launched. An abort ends any long wait. */
  prepare?(context: ShellContext, options: { needsNetwork: boolean; signal: AbortSignal }): Promise<void>;
  /** Connects the user's servers that cannot be reached, such as one started just now, and returns their ports. */
  reachNewPorts?(): Promise<number[]>;
  /** Returns the notes about its confinement that the model has not been given yet. */
  news?(): string[];
}

/** Returns the path of the driver script, followed by its arguments. */
export function driverArguments(
  { spec, folder, files, mark, program }: LaunchRequest,
  translate = (path: string) => path,
): string[] {
  const paths = [folder.driver, files.command, files.state, spec.cwd].map(translate);
  return [...paths, mark, ...(program ? [program.file, ...program.args] : [])];
}

/**
 * Packs a program's own variables into one variable, which the driver script unpacks. That keeps them off every command
 * line, and stops them from affecting the programs that set up the confinement.
 */
export function packedVariables({ program }: LaunchRequest, more: Environment = {}): Environment {
  const words = Object.entries({ ...program?.env, ...more }).map((pair) => shellWord(pair.join('=')));
  return words.length > 0 ? { AGENT_VARIABLES: `export ${words.join(' ')}` } : {};
}

/** Freezes the processes of a launch whenever Muster is suspended, until the result is disposed of. */
export function pauseWhileSuspended(launch: Launch): Disposable {
  const inOrder = pLimit(1);
  return watchSuspension((suspended) => void inOrder(() => launch.pause?.(suspended ? 'STOP' : 'CONT')));
}

export function signalProcess(pid: number | null, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(pid, signal);
  } catch {
    // The process has ended already.
  }
}
