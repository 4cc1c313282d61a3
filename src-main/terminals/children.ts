import { AsyncLocalStorage } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';

/** Learns of the programs that a library starts, where the library itself does not give their ids. */
export class Children implements Disposable {
  readonly #all: ChildProcess[] = [];
  readonly #inside = new AsyncLocalStorage<true>();
  readonly #note = (message: unknown): void => {
    if (this.#inside.getStore()) this.#all.push((message as { process: ChildProcess }).process);
  };

  constructor() {
    subscribe('child_process', this.#note);
  }

  /** Notes the programs that `start` starts, and none that other work starts meanwhile. */
  of<Value>(start: () => Value): Value {
    return this.#inside.run(true, start);
  }

  /** Returns the ids of those that have not exited. */
  running(): number[] {
    return this.#all.flatMap(({ pid, exitCode, signalCode }) => (pid && exitCode === null && !signalCode ? [pid] : []));
  }

  [Symbol.dispose](): void {
    unsubscribe('child_process', this.#note);
    this.#inside.disable();
  }
}
