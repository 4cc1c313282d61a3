import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { channel } from 'node:diagnostics_channel';
import { addAbortListener } from 'node:events';
import { existsSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { logSlow } from '../../common/diagnostics';
import { paced } from '../../common/pacing';
import { THIS_PLATFORM } from '../../common/platform';
import { killTrees } from '../../common/windows-programs';
import { toText } from '../paths';
import { requireDeveloperTools } from './apple-stub';
import { spareObjectFolder, usesSpareFolder } from './git-dir';
import { gitCommand } from './namespaces';
import { runThroughStarter, type Command, type Finished } from './starter';

const OLDEST = { major: 2, minor: 38 };
const GET_GIT = `Install git ${OLDEST.major}.${OLDEST.minor} or later from https://git-scm.com/downloads, and try again.`;
const MISSING = `Git was not found, and subagents need it to change files. ${GET_GIT}`;
/** Of git's variables, only these are inherited. The rest could point a command at another repository. */
const INHERITED = ['GIT_EXEC_PATH', 'GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM'];
/**
 * Turns hooks off by naming a file as their folder. On Windows Git LFS takes the usual `/dev/null` for a relative path,
 * and writes its hooks to `dev/null` in the project.
 */
export const NO_HOOKS = ['-c', `core.hooksPath=${process.execPath}`];
const ALWAYS = ['-c', 'core.fsmonitor=false', ...NO_HOOKS, '-c', 'core.longpaths=true'];
/** In a partial clone, a command that only reads would fetch into the user's `.git`. The second stops an older git. */
const NO_FETCHING = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };
/** For a fetch that nobody has asked for, neither git nor Git Credential Manager may ask for a password. */
export const NO_PROMPTS = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never' };
/** The name of each command is published here, so that the benchmark can count them. */
const STARTS = channel('muster:git');

/** The environment of a command that must behave the same whatever the user has configured. */
export const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };

export interface GitOptions {
  cwd: string;
  env?: Record<string, string>;
  config?: Record<string, string>;
  /** The input has one character for each byte. */
  input?: string;
  /** The exit codes that are not failures. The default is 0 alone. */
  exitCodes?: readonly number[];
  signal?: AbortSignal | undefined;
  /** Lets git fetch what a partial clone lacks. */
  mayFetch?: boolean;
  /** Takes the output as it comes, in place of `stdout`. */
  read?: (output: Readable) => Promise<void>;
}

export interface GitResult {
  exitCode: number;
  /** The output has one character for each byte. */
  stdout: string;
  stderr: string;
}

/** On Windows this is common: for a folder that an administrator made, and for any on exFAT, a share or WSL. */
function whyNotTrusted(stderr: string): string | undefined {
  const cure = /git config --global --add safe\.directory .+/.exec(stderr)?.[0].trim();
  return (
    cure && `Git does not trust this repository, because it is not yours. If you do, run this and try again: ${cure}`
  );
}

/** Git ended with an exit code that its caller had not declared. */
export class GitError extends ProblemError {
  readonly exitCode: number | null;
  readonly stderr: string;

  constructor([command]: readonly string[], exitCode: number | null, stderr: string) {
    super(whyNotTrusted(stderr) ?? `git ${command} failed: ${oneLine(stderr, 600) || `exit code ${exitCode}`}`);
    this.exitCode = exitCode;
    this.stderr = stderr;
  }
}

/** Whether git failed for want of an object that a partial clone has not fetched. */
export function lacksUnfetchedObject(error: unknown): error is GitError {
  return error instanceof GitError && error.stderr.includes('from promisor remote');
}

const processes = pLimit(Math.max(4, availableParallelism() * 2));
let checkedPath: string | null = null;

/** Throws unless the git on today's PATH is new enough. */
export async function requireGit(): Promise<void> {
  const path = process.env.PATH ?? '';
  if (checkedPath === path) return;
  const { stdout } = await git(['version'], { cwd: tmpdir() }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new ProblemError(`Git does not start: ${oneLine(error.stderr || error.message, 200)} ${GET_GIT}`);
  });
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(stdout)?.slice(1).map(Number) ?? [];
  if (major < OLDEST.major || (major === OLDEST.major && minor < OLDEST.minor)) {
    throw new ProblemError(`Git ${major}.${minor} is too old to merge subagents' work. ${GET_GIT}`);
  }
  checkedPath = path;
}

let inherited: NodeJS.ProcessEnv = {};

/** Returns the same object until a variable that git depends on changes, so that commands can share their shells. */
function inheritedEnvironment(): NodeJS.ProcessEnv {
  if (['PATH', 'HOME', 'XDG_CONFIG_HOME', ...INHERITED].some((name) => inherited[name] !== process.env[name])) {
    const kept = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name) || INHERITED.includes(name));
    inherited = Object.fromEntries(kept);
  }
  return inherited;
}

/** A fetch is a child of git's. It would outlive git, and hold its output open for as long as the server is silent. */
function endWithChildren(child: ChildProcessWithoutNullStreams): void {
  child.stderr.destroy();
  try {
    if (THIS_PLATFORM !== 'win32') process.kill(-Number(child.pid), 'SIGTERM');
  } catch {
    // They have all ended already.
  }
}

/** On Windows the git.exe on the PATH only starts the real one, which would go on if the first alone were killed. */
async function endTree(child: ChildProcessWithoutNullStreams): Promise<void> {
  if (child.pid && child.exitCode === null) await killTrees([child.pid]);
  child.kill();
  child.stderr.destroy();
}

async function spawnCommand(command: Command, { read, mayFetch = false }: GitOptions): Promise<Finished> {
  const { program, args, cwd, signal } = command;
  signal?.throwIfAborted();
  const env = { ...command.inherited, ...command.env };
  // In a session of its own, ssh also has no terminal at which to ask for a password.
  const isWindows = THIS_PLATFORM === 'win32';
  const detached = mayFetch && !isWindows;
  const child = spawn(program, args, { cwd, env, signal: isWindows ? undefined : signal, detached, windowsHide: true });
  using _tree = isWindows && signal ? addAbortListener(signal, () => void endTree(child)) : null;
  if (child.pid === undefined) {
    const error = await new Promise((resolve) => child.on('error', resolve));
    if (codeOf(error) !== 'ENOENT') throw new ProblemError(`Git could not be started: ${messageOf(error)}`);
    throw existsSync(cwd) ? new ProblemError(MISSING) : gone(cwd);
  }
  let failure: unknown;
  child.on('error', (error) => (failure ??= error));
  if (mayFetch) child.on('exit', (_, killedBy) => killedBy && endWithChildren(child));
  // Git may exit before it has read everything, and its exit code then says why.
  child.stdin.on('error', () => {}).end(command.input, 'latin1');
  const [exitCode, stdout, stderr] = await Promise.all([
    new Promise<number | null>((resolve) => child.on('close', resolve)),
    // Node discards the output of a child that exits before anything has begun to read it.
    (read ? read(child.stdout.pipe(new PassThrough())) : buffer(child.stdout)).catch((error: unknown) => {
      failure ??= error;
      child.stdout.destroy();
      child.kill();
    }),
    buffer(child.stderr).catch(() => Buffer.alloc(0)),
  ]);
  signal?.throwIfAborted();
  if (failure) throw failure;
  return { exitCode, stdout: stdout ?? Buffer.alloc(0), stderr };
}

/**
 * Runs git for Muster's own needs. It is not built on simple-git, which holds all of a command's output in memory,
 * however large the files of a landing are, and waits 50 ms after each command that prints nothing.
 */
export function git(args: readonly string[], options: GitOptions): Promise<GitResult> {
  return runGit(args, options).catch((error: unknown) => {
    if (!lacksUnfetchedObject(error) || options.mayFetch || !usesSpareFolder(options.cwd, args, options.env))
      throw error;
    // Git 2.39 cannot list a sparse checkout without a `.gitignore` that a partial clone has yet to fetch.
    return runGit(args, {
      ...options,
      mayFetch: true,
      config: { ...options.config, 'maintenance.auto': 'false', 'gc.auto': '0' },
      env: { ...options.env, ...NO_PROMPTS },
    });
  });
}

function runGit(args: readonly string[], options: GitOptions): Promise<GitResult> {
  const { cwd, input, signal, read, exitCodes = [0] } = options;
  const config = Object.entries(options.config ?? {}).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  const env = { LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...(options.mayFetch ? {} : NO_FETCHING), ...options.env };
  const line = [...ALWAYS, ...config, ...args];
  return processes(async () => {
    await requireDeveloperTools();
    signal?.throwIfAborted();
    await using spare = spareObjectFolder(cwd, args, env);
    const command = {
      ...gitCommand(line, cwd, { ...env, ...spare?.env }),
      inherited: inheritedEnvironment(),
      input,
      signal,
    };
    const startedAt = performance.now();
    STARTS.publish(args[0]);
    const finished = read ? null : await runThroughStarter(command);
    const { exitCode, stdout, stderr } = finished ?? (await paced(() => spawnCommand(command, options)));
    logSlow(`git ${args[0]}`, performance.now() - startedAt);
    signal?.throwIfAborted();
    if (exitCode === null || !exitCodes.includes(exitCode)) throw new GitError(args, exitCode, stderr.toString());
    return { exitCode, stdout: stdout.toString('latin1'), stderr: stderr.toString() };
  });
}

export function gone(dir: string): ProblemError {
  return new ProblemError(`The folder ${dir} is gone. Put it back, or choose the folder at its new place.`, 'folder');
}

/** Yields the fields of output that `-z` ended with NULs. */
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
