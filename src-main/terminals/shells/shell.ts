import { randomBytes } from 'node:crypto';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { logSlow } from '../../common/diagnostics';
import { awakeTimeout } from '../../common/suspension';
import { KILL_DEADLINE_MS, type Launch, pauseWhileSuspended, signalProcess, START_DEADLINE_MS } from '../launcher';
import { lowerPriority } from '../load/priority';
import { Output } from './output';
import { type Pty, startPty } from './pty';

const LONGEST_ANSWER = 64;

/** A message from the driver script. The kind `exit` means that the shell will run nothing more. */
export interface Answer {
  kind: string;
  code: number;
  /** The exit code of a program that failed before the end of a pipe, or 0. */
  failedInPipe?: number;
}

interface Listener {
  token: string;
  onText(text: string): void;
  onAnswer(answer: Answer): void;
}

/** One process of the driver script on a pseudo-terminal. */
export class Shell implements AsyncDisposable {
  readonly #launch: Launch;
  readonly #exit = Promise.withResolvers<void>();
  #pty: Pty | undefined;
  #exited = false;
  #isLow = false;
  #ending: Promise<void> | undefined;
  #listener: Listener | null = null;
  #held = '';
  /** The processes that make up the shell and its sandbox. This is null until `watchProcesses` is called. */
  #own: Set<string> | null = null;
  #suspension: Disposable | undefined;

  static async start(launch: Launch): Promise<Shell> {
    const output = new Output();
    const shell = new Shell(launch);
    const began = performance.now();
    try {
      const first = Promise.withResolvers<Answer>();
      using _timer = awakeTimeout(() => first.reject(new Error('it did not answer')), START_DEADLINE_MS);
      shell.#listener = { token: 'shell', onText: (text) => output.write(text), onAnswer: first.resolve };
      const [{ kind, code }] = await Promise.all([first.promise, shell.#open()]);
      shell.#listener = null;
      if (kind !== 'ready') throw new Error(`it exited with code ${code}`);
      shell.#suspension = pauseWhileSuspended(launch);
      logSlow('starting a shell', performance.now() - began);
      return shell;
    } catch (error) {
      await shell[Symbol.asyncDispose]();
      throw new ProblemError(`The shell could not start: ${oneLine(output.end() || messageOf(error), 500)}`);
    }
  }

  private constructor(launch: Launch) {
    this.#launch = launch;
  }

  /** The id of the launched program. All the shell's processes descend from it, except in a container. */
  get pid(): number | null {
    return this.#pty?.pid || null;
  }

  /** Says why this shell must not run another command, or returns null if it may. */
  whyUnusable(): string | null {
    return this.#exited || this.#ending ? 'The shell had ended' : (this.#launch.outdated?.() ?? null);
  }

  /** Call this before the first command, so that `leftRunning` can tell the shell's own processes from the rest. */
  async watchProcesses(): Promise<void> {
    this.#own ??= new Set((await this.#launch.processes?.())?.keys());
  }

  async leftRunning(): Promise<string[]> {
    const own = this.#own;
    const parents = own?.size ? await this.#launch.processes?.() : undefined;
    const isLeft = (pid: string): boolean => parents?.has(pid) === true && !own?.has(pid);
    return [...(parents ?? [])].filter(([pid, parent]) => isLeft(pid) && !isLeft(parent)).map(([pid]) => pid);
  }

  /** Runs the command file. The token is new each time, so nothing that was printed or saved before can answer. */
  run(
    onText: (text: string) => void,
    { watchPipes = false, isLow = false, onStart = (): void => {} } = {},
  ): Promise<Answer> {
    if (this.#exited) return Promise.resolve({ kind: 'exit', code: 1 });
    const token = randomBytes(12).toString('hex');
    const lowers = isLow && !this.#isLow;
    if (lowers && this.pid) lowerPriority(this.pid);
    this.#isLow ||= isLow;
    const line = [token, watchPipes && 'pipes', lowers && 'low'].filter(Boolean).join(' ');
    let started = false;
    return new Promise((resolve) => {
      this.#held = '';
      this.#listener = {
        token,
        onText: (text) => started && onText(text),
        onAnswer: (answer) => {
          started = true;
          if (answer.kind === 'start') return onStart();
          this.#listener = null;
          resolve(answer);
        },
      };
      this.#pty?.write(process.platform === 'win32' ? `${token}\r` : `${line}\n`);
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return (this.#ending ??= this.#end());
  }

  async #end(): Promise<void> {
    const pty = this.#pty;
    this.#suspension?.[Symbol.dispose]();
    await this.#launch.kill(pty && !this.#exited ? pty.pid : null);
    if (!pty) return;
    if (process.platform === 'win32') pty.close();
    using _timer = setTimeout(signalProcess, KILL_DEADLINE_MS, pty.pid, 'SIGKILL');
    await this.#exit.promise;
  }

  async #open(): Promise<void> {
    this.#pty = await startPty(this.#launch, {
      onOutput: (chunk) => this.#read(chunk),
      onExit: (code) => {
        this.#exited = true;
        this.#listener?.onText(this.#held);
        this.#listener?.onAnswer({ kind: 'exit', code });
        this.#exit.resolve();
      },
    });
  }

  #read(chunk: string): void {
    let text = this.#held + chunk;
    this.#held = '';
    while (this.#listener) {
      const listener = this.#listener;
      const opening = `<${listener.token}:`;
      const match = text.includes(opening) ? new RegExp(`${opening}(\\w+):(-?\\d+)(?::(\\d+))?>`).exec(text) : null;
      if (!match) {
        const last = text.slice(-LONGEST_ANSWER).match(/<[^<]*$/)?.[0] ?? '';
        if (opening.startsWith(last) || last.startsWith(opening)) this.#held = last;
        listener.onText(text.slice(0, text.length - this.#held.length));
        return;
      }
      listener.onText(text.slice(0, match.index));
      listener.onAnswer({ kind: match[1] ?? '', code: Number(match[2]), failedInPipe: Number(match[3] ?? 0) });
      text = text.slice(match.index + match[0].length);
    }
  }
}
