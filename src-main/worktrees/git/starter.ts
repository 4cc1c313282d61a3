import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { paced } from '../../common/pacing';
import { THIS_PLATFORM } from '../../common/platform';
import { shellWord } from '../../common/shell-word';

const IDLE_MS = 500;
const MAX_INPUT = 16 * 1024;
const NOT_STARTED = '---';

export interface Command {
  program: string;
  args: readonly string[];
  cwd: string;
  /** The variables that commands have in common. Those that are given the same object share their shells. */
  inherited: NodeJS.ProcessEnv;
  env: Record<string, string>;
  /** The input has one character for each byte. */
  input?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface Finished {
  /** The exit code is null if the command was killed. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: Buffer;
}

/** Returns a script that runs the command, and then prints the token and a three-character exit code on each stream. */
function scriptOf({ program, args, cwd, env, input }: Command, token: string): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  const line = [...variables, ...[program, ...args].map(shellWord)].join(' ');
  const format = input?.replaceAll(/\W/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  const run = format ? `printf '${format}' 2>/dev/null | ${line}` : `${line} </dev/null`;
  const canStart = `command -v ${shellWord(program)} >/dev/null && cd -P -- ${shellWord(cwd)}`;
  const answer = (form: string): string => `printf '${token}${form}' $?; printf '${token}...' >&2`;
  return `if ${canStart}; then ${run}; ${answer('%03d')}; else ${answer(`${NOT_STARTED}%.0s`)}; fi; cd /\n`;
}

function readUpTo(token: string, stream: Readable): Promise<{ output: Buffer; ending: string }> {
  const chunks: Buffer[] = [];
  const length = token.length + NOT_STARTED.length;
  let tail = '';
  return new Promise((resolve) => {
    stream.on('data', function take(chunk: Buffer) {
      chunks.push(chunk);
      tail = (tail + chunk.subarray(-length).toString('latin1')).slice(-length);
      if (tail.length < length || !tail.startsWith(token)) return;
      stream.off('data', take);
      resolve({ output: Buffer.concat(chunks).subarray(0, -length), ending: tail.slice(token.length) });
    });
  });
}

const idle = new Set<Starter>();
let keepers = 0;

/** Until this is disposed of, idle shells stay, so that the next command need not wait for a new one. */
export function keepStarters(): Disposable {
  keepers++;
  return { [Symbol.dispose]: () => (keepers -= 1) };
}

/** A shell that runs one command after another, and ends when it has been idle for a moment or the app has died. */
class Starter {
  readonly environment: NodeJS.ProcessEnv;
  readonly #shell: ChildProcessWithoutNullStreams;
  #timer: NodeJS.Timeout | undefined;
  #onClose: (() => void) | undefined;

  constructor(shell: ChildProcessWithoutNullStreams, environment: NodeJS.ProcessEnv) {
    this.environment = environment;
    this.#shell = shell;
    shell.stdin.on('error', () => {});
    shell.on('exit', () => idle.delete(this)).on('close', () => this.#onClose?.());
  }

  async run(command: Command): Promise<Finished | null> {
    const { stdin, stdout, stderr } = this.#shell;
    const { signal } = command;
    idle.delete(this);
    clearTimeout(this.#timer);
    const token = randomUUID();
    const answered = Promise.all([readUpTo(token, stdout), readUpTo(token, stderr)]);
    // The streams close only once the command is gone too.
    const closed = new Promise<null>((resolve) => (this.#onClose = () => resolve(null)));
    const end = (): void => this.#end();
    signal?.addEventListener('abort', end);
    stdin.write(scriptOf(command, token));
    const answer = await Promise.race([answered, closed]);
    signal?.removeEventListener('abort', end);
    if (!answer || signal?.aborted) return { exitCode: null, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
    this.#rest();
    const [{ output, ending }, errors] = answer;
    return ending === NOT_STARTED ? null : { exitCode: Number(ending), stdout: output, stderr: errors.output };
  }

  #rest(): void {
    idle.add(this);
    this.#timer = setTimeout(() => {
      if (keepers > 0) return void this.#timer?.refresh();
      idle.delete(this);
      this.#shell.stdin.end();
    }, IDLE_MS);
  }

  #end(): void {
    try {
      process.kill(-Number(this.#shell.pid), 'SIGTERM');
    } catch {
      // It has ended already.
    }
  }
}

/**
 * Runs a command from a small shell, or returns null if the caller must spawn it. On Linux, forking the main process
 * blocks it for longer than most git commands take. These shells took a Stop of 100 runs from 2.5 s to 0.8 s.
 */
export async function runThroughStarter(command: Command): Promise<Finished | null> {
  const { args, cwd, env, inherited, input = '', signal } = command;
  const hasNul = [cwd, ...args, ...Object.values(env)].some((text) => text.includes('\0'));
  if (THIS_PLATFORM !== 'linux' || input.length > MAX_INPUT || hasNul) return null;
  const known = idle.values().find((starter) => starter.environment === inherited);
  if (known) return known.run(command);
  return paced(() => {
    signal?.throwIfAborted();
    // In a process group of its own, one signal ends the shell and its command. A shell that fails to start has no pid.
    const shell = spawn('/bin/sh', [], { cwd: '/', env: inherited, detached: true }).on('error', () => {});
    return shell.pid === undefined ? null : new Starter(shell, inherited).run(command);
  });
}
