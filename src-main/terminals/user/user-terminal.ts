import pLimit from 'p-limit';
import { logFault } from '../../common/diagnostics';
import type { Terminal, UserShell } from '../terminal';
import { addressesOf } from './addresses';
import { Screen } from './screen';

interface Running {
  terminal: Terminal;
  shell: UserShell;
  startedAt: number;
}

/** A screen, and the shell that the user runs on it. The screen stays when the shell ends, and a new one can start. */
export class UserTerminal {
  readonly screen = new Screen();
  readonly #inOrder = pLimit(1);
  readonly #onChange: () => void;
  #running: Running | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** When the shell started, or undefined if none is running. */
  get startedAt(): number | undefined {
    return this.#running?.startedAt;
  }

  /** Starts a shell in the terminal that `open` gives, unless one is running. The terminal ends with the shell. */
  start(open: () => Terminal | Promise<Terminal>): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#running) return;
      await using failing = new AsyncDisposableStack();
      const terminal = failing.use(await open());
      const running = { terminal, shell: await terminal.interact(this.screen), startedAt: Date.now() };
      failing.move();
      this.#running = running;
      this.#onChange();
      running.shell.exited
        .then((code) => this.#inOrder(() => this.#end(running, `The shell ended with exit code ${code}.`)))
        .catch(logFault);
    });
  }

  /** What is typed while the shell starts waits for it. */
  type(text: string): Promise<void> {
    return this.#inOrder(() => this.screen.type(text));
  }

  /** Resolves when the shell and all that it started are gone. */
  stop(): Promise<void> {
    return this.#inOrder(() => this.#running && this.#end(this.#running, 'Stopped.'));
  }

  /** Returns the addresses on which the shell's programs serve now. */
  async addresses(): Promise<string[]> {
    const listeners = (await this.#running?.shell.listeners()) ?? [];
    return listeners.some(({ isOwn }) => isOwn) ? addressesOf(listeners, this.screen.text()) : [];
  }

  async #end(running: Running, remark: string): Promise<void> {
    if (this.#running !== running) return;
    await running.terminal[Symbol.asyncDispose]();
    this.#running = undefined;
    this.screen.remark(remark);
    this.#onChange();
  }
}
