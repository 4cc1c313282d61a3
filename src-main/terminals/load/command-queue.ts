import type { WaitCause } from '../../../src-shared/log/runs';
import type { Settings } from '../../../src-shared/settings/settings';
import { abortable } from '../../common/abortable';
import { logFault } from '../../common/diagnostics';
import { THIS_PLATFORM } from '../../common/platform';
import { awakeNow, untilAwake } from '../../common/suspension';
import { type Reading, readMachine } from './machine';
import { type Command, Room } from './room';

/** A reading on macOS starts two programs. */
const READ_EVERY_MS = THIS_PLATFORM === 'darwin' ? 500 : 250;

/** A command's time in the queue. */
export interface Wait {
  command: string;
  /** Says what the command is waiting for now. */
  cause(): WaitCause;
  /** Resolves when the command may start, or has been stopped. */
  over: Promise<void>;
}

/** How a command takes its turn. */
export type Queueing =
  /** A subagent's command waits for memory and cores, and runs at a low priority. */
  | { turn: 'in-order'; onWait(wait: Wait): void }
  /** A command that other work waits on, such as verify, goes to the front and waits only for memory. */
  | { turn: 'first'; onWait?(wait: Wait): void };

/** A command's right to run. Its terminal keeps it up to date, and disposes of it when the command ends. */
export interface Place extends Command, Disposable {
  waitedMs: number;
}

interface Waiter {
  isFirst: boolean;
  cause: WaitCause;
  admit(): void;
}

/** Holds back the builds and tests of all conversations' subagents until the machine has memory and cores for them. */
export class CommandQueue {
  readonly #settings: () => Settings['load'];
  readonly #read: (shellPids: readonly number[]) => Promise<Reading>;
  readonly #room = new Room();
  readonly #waiting = new Map<Place, Waiter>();
  #isWatching = false;

  constructor(settings: () => Settings['load'], read = readMachine) {
    this.#settings = settings;
    this.#read = read;
  }

  /**
   * Waits for a place, and returns null if the signal aborts first. A light command and one without `queueing` get
   * theirs at once, but what they use still counts.
   */
  async enter(
    text: string,
    command: Command,
    queueing: Queueing | undefined,
    signal: AbortSignal,
  ): Promise<Place | null> {
    const place: Place = { ...command, waitedMs: 0, [Symbol.dispose]: () => this.#leave(place) };
    if (!queueing || command.kind === null) {
      this.#room.add(place);
      return place;
    }
    const admitted = Promise.withResolvers<void>();
    const waiter: Waiter = { isFirst: queueing.turn === 'first', cause: 'cores', admit: admitted.resolve };
    this.#waiting.set(place, waiter);
    this.#admit();
    void this.#watch();
    if (!this.#waiting.has(place)) return place;

    const since = awakeNow();
    const over = abortable(admitted.promise, signal).catch(() => this.#leave(place));
    queueing.onWait?.({ command: text, cause: () => waiter.cause, over });
    await over;
    place.waitedMs = awakeNow() - since;
    if (!signal.aborted) return place;
    this.#leave(place);
    return null;
  }

  #leave(place: Place): void {
    this.#waiting.delete(place);
    this.#room.remove(place);
    this.#admit();
  }

  /** Lets commands in, in order. None passes one that waits for memory, or a large build would never start. */
  #admit(): void {
    let lacksMemory = false;
    for (const [place, waiter] of this.#inOrder()) {
      const cause: WaitCause | 'unknown' | null = lacksMemory ? 'memory' : this.#tryAdd(place, waiter);
      if (cause === 'unknown') return;
      lacksMemory = cause === 'memory';
      if (cause) {
        waiter.cause = cause;
        continue;
      }
      this.#waiting.delete(place);
      waiter.admit();
    }
  }

  /** A run that has a job running goes ahead of the others, because its server holds memory until the run is done. */
  #inOrder(): [Place, Waiter][] {
    const owners = new Set(this.#room.commands.map(({ owner }) => owner));
    const rank = ([{ owner }, { isFirst }]: [Place, Waiter]): number => (isFirst ? 0 : owners.has(owner) ? 1 : 2);
    return [...this.#waiting].toSorted((a, b) => rank(a) - rank(b));
  }

  #tryAdd(place: Place, { isFirst }: Waiter): WaitCause | 'unknown' | null {
    const { wait, maxCommands } = this.#settings();
    if (!isFirst && this.#room.count(place) >= (maxCommands ?? Infinity)) return 'limit';
    if (wait) return this.#room.tryAdd(place, { needsCores: !isFirst });
    this.#room.add(place);
    return null;
  }

  async #watch(): Promise<void> {
    if (this.#isWatching) return;
    this.#isWatching = true;
    while (this.#waiting.size > 0 || (this.#settings().wait && this.#room.isWorthWatching())) {
      // Suspended commands use nothing, which must not be taken for room.
      await untilAwake();
      await this.#measure().catch(logFault);
      await new Promise((resolve) => setTimeout(resolve, READ_EVERY_MS).unref());
    }
    this.#room.forgetReading();
    this.#isWatching = false;
  }

  /** If the machine cannot be read, the commands run one at a time. */
  async #measure(): Promise<void> {
    const commands = this.#room.commands.filter(({ hasBegun }) => hasBegun);
    const reading = await this.#read(commands.flatMap(({ pid }) => pid ?? []));
    this.#room.note(commands, reading, awakeNow());
    this.#admit();
  }
}
