import { messageOf, ProblemError } from '../../../src-shared/problem';
import { KILL_DEADLINE_MS, type Launch, signalProcess } from '../launcher';
import { type Pty, startPty } from '../shells/pty';
import { type Listener, listeners } from './listeners';
import type { Screen } from './screen';

/** A shell gets this long to save its history, and an editor in it to save what it can, before all are killed. */
const HANG_UP_MS = 300;

/** A shell that the user types in. Disposing of it resolves when it is gone, with all that it started. */
export class UserShell implements AsyncDisposable {
  /** Resolves with the shell's exit code, when all that it started is gone too. */
  readonly exited: Promise<number>;
  readonly #launch: Launch;
  readonly #pty: Pty;
  readonly #exit: Promise<number>;
  #isAlive = true;
  #killed: Promise<void> | undefined;

  static async start(launch: Launch, screen: Screen): Promise<UserShell> {
    const exit = Promise.withResolvers<number>();
    const listener = { onOutput: (text: string) => screen.print(text), onExit: exit.resolve };
    const pty = await startPty(launch, listener, { size: screen.size, cwd: launch.cwd }).catch(
      async (error: unknown) => {
        await launch.kill(null);
        throw new ProblemError(`The shell could not start: ${messageOf(error)}`);
      },
    );
    const connection = screen.connect(pty);
    return new UserShell(
      launch,
      pty,
      exit.promise.finally(() => connection[Symbol.dispose]()),
    );
  }

  private constructor(launch: Launch, pty: Pty, exit: Promise<number>) {
    this.#launch = launch;
    this.#pty = pty;
    this.#exit = exit.finally(() => (this.#isAlive = false));
    this.exited = this.#exit.finally(() => this.#kill());
  }

  /** Lists this machine's listening ports, and says which belong to the shell's programs. */
  listeners(): Promise<Listener[]> {
    return listeners(this.#pty.pid, async () => [...((await this.#launch.processes?.())?.keys() ?? [])]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const pty = this.#pty;
    if (this.#isAlive && this.#launch.hangUp) {
      const late = Promise.withResolvers<void>();
      await this.#launch.hangUp();
      using _grace = setTimeout(late.resolve, HANG_UP_MS);
      await Promise.race([this.#exit, late.promise]);
    }
    await this.#kill();
    if (process.platform === 'win32') pty.close();
    using _timer = setTimeout(signalProcess, KILL_DEADLINE_MS, pty.pid, 'SIGKILL');
    await this.exited;
  }

  #kill(): Promise<void> {
    return (this.#killed ??= this.#launch.kill(this.#isAlive ? this.#pty.pid : null));
  }
}
