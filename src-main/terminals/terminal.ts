import type { Readable, Writable } from 'node:stream';
import type { Isolation } from '../../src-shared/log/runs';
import type { ProjectSettings } from '../../src-shared/settings/settings';
import type { WindowsShell } from '../../src-shared/settings/shell';
import type { Queueing } from './load/command-queue';
import type { SpawnedProgram } from './program';
import type { ShellChoice, ShellKind } from './shells/choice';
import type { Listener } from './user/listeners';
import type { Screen } from './user/screen';

export type Backend =
  /** Runs on this machine. With `sandbox`, commands are confined wherever the system allows. `shell` is for Windows. */
  | { kind: 'local'; sandbox: boolean; shell?: WindowsShell }
  /** Terminals with the same `shareKey` use one container. Null gives this terminal a container of its own. */
  | { kind: 'docker' | 'podman'; image: string; args: readonly string[]; shareKey: string | null };

/** An ignored folder of the user's that appears at `target`, and takes no writes back to `source`. */
export interface Borrowed {
  source: string;
  target: string;
  /** The paths inside the folder that must not appear. */
  withheld?: readonly string[];
  /** The folder that takes the writes, if that is not `target`. What `target` holds is then hidden from the terminal. */
  writes?: string;
}

export interface TerminalSpec {
  backend: Backend;
  network: boolean;
  /** Where the shell starts: `root`, or a folder in it. */
  cwd: string;
  /** The one folder in which the terminal's writes last: a worktree, or the main agent's project. */
  root: string;
  /** For a worktree, the user's folder that it is a copy of. It is null when `root` is the user's own folder. */
  original: string | null;
  /** If `original` or `root` is in a branch's worktree, this is the top of the user's own checkout of that repository. */
  checkout?: string | undefined;
  /** The folders that `root` is laid over, topmost first, if it is an overlay and so holds only what has changed. */
  layers?: readonly string[];
  borrowed: readonly Borrowed[];
  /**
   * Folders that must be readable although they may be hidden, such as the objects that a worktree's git borrows.
   * Where the worktree takes the place of the user's folder, a link among them is mounted at the link's own path.
   */
  readable: readonly string[];
  /** What the user lets this project's confined terminals have. */
  allowed?: ProjectSettings['sandbox'];
  /** The user's ignored files that the worktree lacks. They are listed so that a failure can be explained by them. */
  missing?: readonly string[];
  /** Keeps a worktree's terminal on this machine's network, so that the user can open its servers. */
  sharesPorts?: boolean;
  /** Marks a terminal in which only the user's own commands run, so that it keeps their providers' keys. */
  keepsKeys?: boolean;
}

export interface CommandResult {
  /** The code is null when the command timed out or was stopped. */
  exitCode: number | null;
  /** The exit code of a program that failed before the end of a pipe. Only bash reports this. */
  failedInPipe?: number;
  timedOut: boolean;
  /** Plain text with LF line ends. Beyond a few megabytes only the start and the end are kept, with the cut marked. */
  output: string;
  /** What the model should know beside the output, such as that the shell was restarted. It includes `causes`. */
  notes: string[];
  /** Why the sandbox may have made the command fail, each with its cure. */
  causes?: string[];
  /** Set when the sandbox was in the command's way and no longer is, so that a second try may work. */
  mayRetry?: boolean;
  /** Set when the command timed out and goes on, as `afterTimeout` asked. It resolves when the command has ended. */
  rest?: Promise<CommandResult>;
}

export interface CommandOptions {
  signal: AbortSignal;
  /** The time counts from when the command starts, and so leaves out its wait in the queue. */
  timeoutSeconds: number;
  /** Without this the command starts at once, however busy the machine is. */
  queueing?: Queueing;
  /** Marks a command that may never end, so that others do not wait for it for ever. */
  isJob?: boolean;
  onStart?: () => void;
  onOutput?: (text: string) => void;
  /** Lets a command that times out keep its shell and go on with these options. The next command gets a new shell. */
  afterTimeout?: Pick<CommandOptions, 'signal' | 'onOutput'>;
  /** Makes `leftRunning` work, at the cost of one more process for each new shell. */
  watchProcesses?: boolean;
}

/** How this process reaches the files of an overlay, as the terminal's shells see them. */
export interface OverlayView {
  path: string;
  /** For a worktree: the prefix that runs a program where it is mounted, in the same folder, and its path there. */
  inside?: { command: readonly string[]; path: string };
  /** Whether a file that is written there ends up in the worktree. */
  takesWrites: boolean;
}

/** A running program. Disposing of it resolves when it is gone, with all that it started. */
export interface PipedProcess extends AsyncDisposable {
  stdin: Writable;
  /** The caller reads both outputs, or the program blocks once a pipe is full. */
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the program and all that it started are gone. The code is null or over 128 if it was killed. */
  exited: Promise<number | null>;
  /** Says, in sentences for the user, where `readOnly` and `state` cannot be fully enforced on this machine. */
  limits?: readonly string[];
}

/** A shell that the user types in. Disposing of it resolves when it is gone, with all that it started. */
export interface UserShell extends AsyncDisposable {
  /** Resolves with the shell's exit code, when all that it started is gone too. */
  readonly exited: Promise<number>;
  /** Lists this machine's listening ports, and says which belong to the shell's programs. */
  listeners(): Promise<Listener[]>;
}

/** One lasting shell on any machine, started by the first command. */
export interface RunTerminal extends AsyncDisposable {
  /** Runs one command at a time. After a timeout or an abort it resolves, once the command's processes are gone. */
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  /** Opens a second shell with the same temporary folder, private writes and network. The caller disposes of it. */
  another(cwd?: string): RunTerminal;
  /** Starts a program as a second shell would, with `program.env` added to its variables. It ends with this terminal. */
  spawn(program: SpawnedProgram): Promise<PipedProcess>;
  /** Returns the language in which the terminal's commands are read. */
  shellKind(): ShellKind;
  /** Returns the path at which the terminal's shells see the spec's `cwd`. */
  startFolder(): Promise<string>;
}

/** A terminal on this machine. */
export interface Terminal extends RunTerminal {
  /** Lists the processes that commands started and that still run, without their children. Windows lists none. */
  leftRunning(): Promise<string[]>;
  /** Ends the shell and all that it started. The next command gets a new one, with the same folder and variables. */
  endShell(): Promise<void>;
  another(cwd?: string): Terminal;
  /** Starts the user's own shell on a screen, confined as a command is. It ends with this terminal. */
  interact(screen: Screen): Promise<UserShell>;
  /** Returns a view of the borrowed folder or the `root` at `target`, or null when no overlay is mounted there. */
  view(target: string): Promise<OverlayView | null>;
}

/** What a backend can do on this machine. */
export interface Abilities {
  /** Whether the backend mounts `borrowed` folders. If it does not, the worktree must link them. */
  mountsBorrowed: boolean;
  /** Whether the backend mounts a `root` over `layers`. */
  mountsLayers: boolean;
  /** Whether the user's home folder is visible, and takes writes that stay private. */
  coversHome: boolean;
  /** Whether each worktree's terminal has ports of its own. If not, it gets a free one in `PORT`. */
  ownPorts: boolean;
}

/** Disposing of a terminal, or of all of them, resolves when every process that they started is gone. */
export interface Terminals extends AsyncDisposable {
  /** Describes the isolation that a terminal would get. Throws when the chosen container engine cannot be used. */
  isolation(backend: Backend, network: boolean): Promise<Isolation>;
  abilities(backend: Backend, network: boolean): Promise<Abilities>;
  /** Returns the shell that a terminal would get. Throws when the chosen shell is not installed. */
  shell(backend: Backend): ShellChoice;
  open(spec: TerminalSpec): Terminal;
  /** Removes the containers and temporary folders of processes that have died. */
  recover(): Promise<void>;
}
