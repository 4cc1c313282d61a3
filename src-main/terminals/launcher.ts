import pLimit from 'p-limit';
import { watchSuspension } from '../common/suspension';
import type { Environment } from './environment';
import type { TerminalFolder } from './private-folders';
import type { Program } from './program';
import type { Pausing } from './shells/process-marks';
import type { BorrowedView, TerminalSpec } from './terminal';

export const START_DEADLINE_MS = 60_000;
export const KILL_DEADLINE_MS = 10_000;

/** What all the shells of one run have in common. */
export interface ShellContext {
  /** With no links in `root`, `cwd` or `original`. */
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
  /** The program to run on pipes. Without one, the launch is of a lasting shell on a pseudo-terminal. */
  program?: Program;
}

/** How to start a shell, and how to end it. */
export interface Launch extends Program {
  /** Where to start it, if it does not change to its folder by itself. */
  cwd?: string;
  /** Kills all that the shell started. `pid` is the launched program's, or null when that has exited. */
  kill(pid: number | null): Promise<void>;
  /** The parent of each of the shell's processes, its own among them. Missing where they cannot be listed. */
  processes?(): Promise<Map<string, string>>;
  /** Freezes the shell and all that it has started, or lets them go on. Windows has no way to. */
  pause?(signal: Pausing): Promise<unknown>;
  /** What has changed on this machine, if the shell is no longer confined as it was. */
  outdated?(): string | null;
}

/** A backend, as the shells of one run see it. It launches again after each timeout, stop or `exit`. */
export interface Launcher extends Partial<AsyncDisposable> {
  /** Whether writes outside `root` are kept from the user's files. */
  confined: boolean;
  mountsBorrowed: boolean;
  launch(request: LaunchRequest): Launch | Promise<Launch>;
  view?(context: ShellContext, target: string): Promise<BorrowedView | null>;
  /** Called before each command, and before the shell for it is looked at or launched. */
  prepare?(context: ShellContext, options: { needsNetwork: boolean }): Promise<void>;
  /** Makes reachable the user's servers that are not, such as one started just now, and returns their ports. */
  reachNewPorts?(): Promise<number[]>;
  /** What the model has not yet been told about its confinement. */
  news?(): string[];
}

/** The driver script and its arguments. */
export function driverArguments(
  { spec, folder, files, mark, program }: LaunchRequest,
  translate = (path: string) => path,
): string[] {
  const paths = [folder.driver, files.command, files.state, spec.cwd].map(translate);
  return [...paths, mark, ...(program ? [program.file, ...program.args] : [])];
}

/**
 * A program's own variables, packed into one that the driver script unpacks. That keeps them off every command line, and
 * from acting on the programs that set up the confinement.
 */
export function packedVariables({ program }: LaunchRequest): Environment {
  const words = Object.entries(program?.env ?? {}).map((pair) => `'${pair.join('=').replaceAll("'", "'\\''")}'`);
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
    // It has ended already.
  }
}
