import { messageOf, ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { logSlow } from '../../common/diagnostics';
import type { Platform } from '../../common/platform';
import { awakeTimeout } from '../../common/suspension';
import { KILL_DEADLINE_MS, type Launch, pauseWhileSuspended, signalProcess, START_DEADLINE_MS } from '../launcher';
import { lowerPriority } from '../load/priority';
import { type Answer, AnswerFinder } from './answers';
import { ConsoleQueries } from './console-queries';
import { Output } from './output';
import { type Pty, type PtyListener, startPty } from './pty';

interface Listener {
  answers: AnswerFinder;
  onText(text: string): void;
  onAnswer(answer: Answer): void;
}

/** One process of the driver script on a pseudo-terminal. */
export class Shell implements AsyncDisposable {
  readonly #launch: Launch;
  readonly #isOnWindows: boolean;
  readonly #queries: ConsoleQueries | null;
  readonly #exit = Promise.withResolvers<void>();
  #pty: Pty | undefined;
  #exited = false;
  #isLow = false;
  #ending: Promise<void> | undefined;
  #listener: Listener | null = null;
  #held = '';
  /** The replies to queries that came before the terminal could be written to. */
  #replies = '';
  /** Git Bash is a child of the launched program, and gives its own id as the code of its first answer. */
  #innerPid = 0;
  /** The processes that make up the shell and its sandbox. This is null until `watchProcesses` is called. */
  #own: Set<string> | null = null;
  #suspension: Disposable | undefined;

  static async start(launch: Launch, platform: Platform): Promise<Shell> {
    const output = new Output();
    const shell = new Shell(launch, platform);
    const began = performance.now();
    try {
      const first = Promise.withResolvers<Answer>();
      using _timer = awakeTimeout(() => first.reject(new Error('it did not answer')), START_DEADLINE_MS);
      const answers = new AnswerFinder('shell', shell.#isOnWindows);
      shell.#listener = { answers, onText: (text) => output.write(text), onAnswer: first.resolve };
      const [{ kind, code }] = await Promise.all([first.promise, shell.#open(platform)]);
      shell.#listener = null;
      if (kind !== 'ready') throw new Error(`it exited with code ${code}`);
      shell.#innerPid = code;
      shell.#suspension = pauseWhileSuspended(launch);
      logSlow('starting a shell', performance.now() - began);
      return shell;
    } catch (error) {
      await shell[Symbol.asyncDispose]();
      throw new ProblemError(`The shell could not start: ${oneLine(output.end() || messageOf(error), 500)}`);
    }
  }

  private constructor(launch: Launch, platform: Platform) {
    this.#launch = launch;
    this.#isOnWindows = platform === 'win32';
    this.#queries = this.#isOnWindows ? new ConsoleQueries() : null;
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

  /** Runs the command file whose name ends in this token. */
  run(
    token: string,
    onText: (text: string) => void,
    { watchPipes = false, isLow = false, onStart = (): void => {} } = {},
  ): Promise<Answer> {
    if (this.#exited) return Promise.resolve({ kind: 'exit', code: 1 });
    const lowers = isLow && !this.#isLow;
    if (lowers && this.pid) lowerPriority(this.#innerPid || this.pid);
    this.#isLow ||= isLow;
    const line = [token, watchPipes && 'pipes', lowers && 'low'].filter(Boolean).join(' ');
    let started = false;
    return new Promise((resolve) => {
      this.#held = '';
      this.#listener = {
        answers: new AnswerFinder(token, this.#isOnWindows),
        onText: (text) => started && onText(text),
        onAnswer: (answer) => {
          started = true;
          if (answer.kind === 'start') return onStart();
          this.#listener = null;
          resolve(answer);
        },
      };
      // The first Enter ends any reply of ours that no program has read, and the driver skips that line.
      this.#pty?.write(this.#isOnWindows ? `\r${line}\r` : `${line}\n`);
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
    if (this.#isOnWindows) pty.close();
    using _timer = setTimeout(signalProcess, KILL_DEADLINE_MS, pty.pid, 'SIGKILL');
    await this.#exit.promise;
  }

  async #open(platform: Platform): Promise<void> {
    const listener: PtyListener = {
      onOutput: (chunk) => this.#read(chunk),
      onExit: (code) => {
        this.#exited = true;
        this.#listener?.onText(this.#held);
        this.#listener?.onAnswer({ kind: 'exit', code });
        this.#exit.resolve();
      },
    };
    this.#pty = await startPty(this.#launch, listener, { platform });
    this.#reply();
  }

  #reply(): void {
    if (!this.#pty || !this.#replies) return;
    this.#pty.write(this.#replies);
    this.#replies = '';
  }

  #read(chunk: string): void {
    this.#replies += this.#queries?.repliesTo(chunk) ?? '';
    this.#reply();
    let text = this.#held + chunk;
    this.#held = '';
    while (this.#listener) {
      const listener = this.#listener;
      const { before, answer, rest } = listener.answers.split(text);
      if (!answer) this.#held = rest;
      listener.onText(before);
      if (!answer) return;
      listener.onAnswer(answer);
      text = rest;
    }
  }
}
