import { logFault } from '../../../common/diagnostics';
import type { Terminal } from '../../../terminals/terminal';

const CHECK_EVERY_MS = 1500;

/** Follows the processes that finished commands have left behind in one lasting shell. */
export class LeftRunning implements Disposable {
  /** The commands whose processes are still there, oldest first. */
  commands: { command: string; startedAt: number; pids: string[] }[] = [];
  readonly #terminal: Terminal;
  readonly #onChange: () => void;
  #commandsAtWork = 0;
  /** This number rises whenever a check of the processes that is still under way becomes out of date. */
  #version = 0;
  #timer: NodeJS.Timeout | undefined;
  #disposed = false;

  constructor(terminal: Terminal, onChange: () => void) {
    this.#terminal = terminal;
    this.#onChange = onChange;
  }

  /** Runs a command in the shell, and then looks for processes that it left running. */
  readonly run: Terminal['run'] = async (command, options) => {
    const startedAt = Date.now();
    this.#commandsAtWork++;
    this.#version++;
    try {
      return await this.#terminal.run(command, { ...options, watchProcesses: true });
    } finally {
      this.#commandsAtWork--;
      await this.#check({ command, startedAt });
    }
  };

  /** Ends the whole shell, which is the only sure way to end its processes. The next command gets a new shell. */
  async stop(): Promise<void> {
    await this.#terminal.endShell();
    this.#version++;
    this.#set([]);
  }

  [Symbol.dispose](): void {
    this.#disposed = true;
    clearTimeout(this.#timer);
  }

  async #check(finished?: { command: string; startedAt: number }): Promise<void> {
    const version = finished ? ++this.#version : this.#version;
    const pids = await this.#terminal.leftRunning();
    if (version !== this.#version) return this.#checkLater();
    const known = new Set(this.commands.flatMap((each) => each.pids));
    const added = pids.filter((pid) => !known.has(pid));
    const left = this.commands.map((each) => ({ ...each, pids: each.pids.filter((pid) => pids.includes(pid)) }));
    // Between commands, a new process can only come from a leftover one, such as a daemon that forks and exits.
    if (finished) left.push({ ...finished, pids: added });
    else if (this.#commandsAtWork === 0)
      (left.find((each) => each.pids.length === 0) ?? left.at(-1))?.pids.push(...added);
    this.#set(left.filter((each) => each.pids.length > 0));
  }

  #set(commands: LeftRunning['commands']): void {
    const changed =
      commands.map(({ startedAt }) => startedAt).join() !== this.commands.map(({ startedAt }) => startedAt).join();
    this.commands = commands;
    this.#checkLater();
    if (changed) this.#onChange();
  }

  #checkLater(): void {
    clearTimeout(this.#timer);
    if (this.#disposed || this.commands.length === 0) return;
    this.#timer = setTimeout(() => void this.#check().catch(logFault), CHECK_EVERY_MS);
  }
}
