import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { messageOf } from '../../../src-shared/problem';
import { shellWord } from '../../common/shell-word';
import type { Program } from '../program';

/**
 * `start ID COMMAND…` runs a command in the background, and reports its errors when it ends. Each report is one short
 * line, which is written whole, so all the commands can share one output.
 */
const PRELUDE = String.raw`set -f
exec 4>&1
start() {
  export HELPER_ID="$1"
  shift
  errors=$("$@" 2>&1 >&4 4>&-)
  set -- $errors
  printf '%s ended %.500s\n' "$HELPER_ID" "$*"
}
`;

/**
 * A program of Muster's own that needs no terminal. It may print the line `$HELPER_ID ready NUMBER`, and nothing else.
 * Reading its descriptor 3 blocks for as long as the app lives.
 */
export interface Helper {
  /** Resolves with the number. It never settles if the program does not print one. */
  ready: Promise<number>;
  /** Resolves with the start of what the program wrote to its standard error. */
  ended: Promise<string>;
}

let current: Host | undefined;

/** A small shell that starts helpers, and ends with the last of them. It forks far faster than Electron does. */
class Host {
  readonly #shell: ChildProcess;
  readonly #running = new Map<string, { ready: (number: number) => void; ended: (errors: string) => void }>();
  #nextId = 0;

  constructor() {
    this.#shell = spawn('/bin/sh', [], {
      cwd: '/',
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
      // Ctrl+C on the command line is for the app, which ends the helpers in order.
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    });
    this.#shell.on('error', (error) => this.#endAll(messageOf(error)));
    // If the shell is killed, its helpers go on, and their output still arrives.
    this.#shell.on('exit', () => this.#retire());
    // A shell that could not be started has no streams.
    if (this.#shell.pid === undefined) return;
    this.#shell.stdin?.on('error', () => {}).write(PRELUDE);
    createInterface(this.#shell.stdout as Readable)
      .on('line', (line) => this.#read(line))
      .on('close', () => this.#endAll('the shell that started it has ended'));
  }

  start({ file, args, env = {} }: Program): Helper {
    const id = String(this.#nextId++);
    const [ready, ended] = [Promise.withResolvers<number>(), Promise.withResolvers<string>()];
    this.#running.set(id, { ready: ready.resolve, ended: ended.resolve });
    const exports = Object.entries(env).map((pair) => `export ${shellWord(pair.join('='))};`);
    this.#shell.stdin?.write(`{ ${exports.join(' ')} start ${id} ${[file, ...args].map(shellWord).join(' ')}; } &\n`);
    return { ready: ready.promise, ended: ended.promise };
  }

  #read(line: string): void {
    const [id = '', kind, ...words] = line.split(' ');
    if (kind === 'ready') return this.#running.get(id)?.ready(Number(words[0]));
    this.#running.get(id)?.ended(words.join(' '));
    this.#running.delete(id);
    // A shell collects its ended children only when it is asked about them.
    if (this.#running.size > 0) this.#shell.stdin?.write('jobs >/dev/null\n');
    else this.#retire();
  }

  #endAll(cause: string): void {
    this.#retire();
    for (const { ended } of this.#running.values()) ended(cause);
    this.#running.clear();
  }

  #retire(): void {
    if (current !== this) return;
    current = undefined;
    this.#shell.stdin?.end('wait\n');
  }
}

/** Starts a helper on Linux. */
export function startHelper(program: Program): Helper {
  return (current ??= new Host()).start(program);
}
