import { spawn } from 'node:child_process';
import { channel } from 'node:diagnostics_channel';
import { existsSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { simpleGit } from 'simple-git';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { ownTurn } from '../pacing';
import { toText } from '../paths';
import { runThroughStarter, type Command, type Finished } from './starter';

const OLDEST = { major: 2, minor: 38 };
const GET_GIT = `Install git ${OLDEST.major}.${OLDEST.minor} or later from https://git-scm.com/downloads, and try again.`;
const MISSING = `Git was not found, and subagents need it to change files. ${GET_GIT}`;
const MAX_PROCESSES = Math.max(4, availableParallelism() * 2);
/** Of git's variables, only these are inherited. The rest could point a command at another repository. */
const INHERITED = ['GIT_EXEC_PATH', 'GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM'];
/** The variables by which git and its configuration are found. */
const TELLING = ['PATH', 'HOME', 'XDG_CONFIG_HOME', ...INHERITED];
const ALWAYS = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null', '-c', 'core.longpaths=true'];
/**
 * Git sets up zlib anew for each file, and glibc gives that memory back to the system every time. With room to spare on
 * the heap, taking in many small files costs a third as much. Other C libraries ignore this.
 */
const KEEP_HEAP = { MALLOC_TOP_PAD_: String(4 * 1024 ** 2) };
/** Tells whoever listens, as the benchmark does, of each command that is run. */
const STARTS = channel('muster:git');

/** The environment of a command that must behave the same whatever the user has configured. */
export const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };

export interface GitOptions {
  cwd: string;
  env?: Record<string, string>;
  config?: Record<string, string>;
  /** One character for each byte. */
  input?: string;
  /** The exit codes that are not failures. Only 0, unless given. */
  exitCodes?: readonly number[];
  signal?: AbortSignal | undefined;
  /** Takes the output as it comes, in place of `stdout`. */
  read?: (output: Readable) => Promise<void>;
}

export interface GitResult {
  exitCode: number;
  /** One character for each byte. */
  stdout: string;
  stderr: string;
}

let checkedPath: string | null = null;

/** Throws unless the git on today's PATH is new enough. */
export async function requireGit(): Promise<void> {
  const path = process.env.PATH ?? '';
  if (checkedPath === path) return;
  const { installed, major, minor } = await simpleGit(tmpdir())
    .version()
    .catch((error: unknown) => {
      throw new ProblemError(`Git does not start: ${oneLine(messageOf(error), 200)} ${GET_GIT}`);
    });
  if (!installed) throw new ProblemError(MISSING);
  if (major < OLDEST.major || (major === OLDEST.major && minor < OLDEST.minor)) {
    throw new ProblemError(`Git ${major}.${minor} is too old to merge subagents' work. ${GET_GIT}`);
  }
  checkedPath = path;
}

export async function currentBranch(dir: string): Promise<string | null> {
  return (await simpleGit(dir).raw('branch', '--show-current')).trim() || null;
}

let copied: { stamp: string; environment: NodeJS.ProcessEnv } | undefined;

/** Reading the whole environment is slow, so the copy serves until something that matters to git has changed. */
function inheritedEnvironment(): NodeJS.ProcessEnv {
  const stamp = JSON.stringify(TELLING.map((name) => process.env[name]));
  if (copied?.stamp !== stamp) {
    const kept = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_') || INHERITED.includes(name));
    copied = { stamp, environment: Object.fromEntries(kept) };
  }
  return copied.environment;
}

let running = 0;
const waiting: (() => void)[] = [];

async function takeTurn(): Promise<Disposable> {
  if (running < MAX_PROCESSES) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  return {
    [Symbol.dispose]() {
      const next = waiting.shift();
      if (next) next();
      else running--;
    },
  };
}

async function runDirectly(command: Command, read: GitOptions['read']): Promise<Finished> {
  const { program, args, cwd, signal } = command;
  // Starting a process blocks for some milliseconds, so a hundred callers must not all do it in one turn.
  await ownTurn();
  signal?.throwIfAborted();
  const child = spawn(program, args, { cwd, env: { ...command.inherited, ...command.env }, signal, windowsHide: true });
  if (child.pid === undefined) {
    const error = await new Promise((resolve) => child.on('error', resolve));
    if (codeOf(error) !== 'ENOENT') throw new ProblemError(`Git could not be started: ${messageOf(error)}`);
    throw existsSync(cwd) ? new ProblemError(MISSING) : gone(cwd);
  }
  let failure: unknown;
  child.on('error', (error) => (failure ??= error));
  const closed = new Promise<number | null>((resolve) => child.on('close', resolve));
  // Git may exit before it has read everything, and its exit code then says why.
  child.stdin.on('error', () => {}).end(command.input, 'latin1');
  const [exitCode, stdout, stderr] = await Promise.all([
    closed,
    // Node discards the output of a child that exits before anything has begun to read it.
    (read ? read(child.stdout.pipe(new PassThrough())) : buffer(child.stdout)).catch((error: unknown) => {
      failure ??= error;
      child.stdout.destroy();
      child.kill();
    }),
    buffer(child.stderr),
  ]);
  signal?.throwIfAborted();
  if (failure) throw failure;
  return { exitCode, stdout: stdout ?? Buffer.alloc(0), stderr };
}

/** Runs git itself: simple-git decodes output as UTF-8, cannot stream it, and waits 50 ms after a silent command. */
export async function git(args: readonly string[], options: GitOptions): Promise<GitResult> {
  using _turn = await takeTurn();
  const { cwd, input, signal, read, exitCodes = [0] } = options;
  signal?.throwIfAborted();
  const config = Object.entries(options.config ?? {}).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  const command = {
    program: 'git',
    args: [...ALWAYS, ...config, ...args],
    inherited: inheritedEnvironment(),
    env: { LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...KEEP_HEAP, ...options.env },
    cwd,
    input,
    signal,
  };
  STARTS.publish(args[0]);
  const finished = read ? null : await runThroughStarter(command);
  const { exitCode, stdout, stderr } = finished ?? (await runDirectly(command, read));
  signal?.throwIfAborted();
  if (exitCode === null || !exitCodes.includes(exitCode)) {
    throw new ProblemError(`git ${args[0]} failed: ${oneLine(stderr.toString(), 600) || `exit code ${exitCode}`}`);
  }
  return { exitCode, stdout: stdout.toString('latin1'), stderr: stderr.toString() };
}

export function gone(dir: string): ProblemError {
  return new ProblemError(`The folder ${dir} is gone. Put it back, or choose the folder at its new place.`, 'folder');
}

/** The fields of output that `-z` ended with NULs. */
export function* fields(output: string): Generator<string, undefined> {
  for (let start = 0, end = output.indexOf('\0'); end >= 0; start = end + 1, end = output.indexOf('\0', start)) {
    yield output.slice(start, end);
  }
}

export function joinFields(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join('');
}

export function linesOf({ stdout }: GitResult): string[] {
  return toText(stdout).split('\n').slice(0, -1);
}
