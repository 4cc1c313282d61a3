import { abortable } from '../../common/abortable';

/** The cap on subagents at work, for the whole process. The excess waits in order. */
export class Slots {
  readonly #cap: () => number;
  readonly #waiting: (() => void)[] = [];
  #taken = 0;

  constructor(cap: () => number) {
    this.#cap = cap;
  }

  /** `first` is for a run that has begun, which should finish before new ones start. */
  async take(signal: AbortSignal, first = false): Promise<void> {
    signal.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers<void>();
    if (first) this.#waiting.unshift(resolve);
    else this.#waiting.push(resolve);
    this.admit();
    try {
      await abortable(promise, signal);
    } catch (error) {
      const place = this.#waiting.indexOf(resolve);
      if (place >= 0) this.#waiting.splice(place, 1);
      else this.release();
      throw error;
    }
  }

  release(): void {
    this.#taken--;
    this.admit();
  }

  /** Call it when the cap has changed. */
  admit(): void {
    const cap = this.#cap();
    while (this.#taken < cap && this.#waiting.length > 0) {
      this.#taken++;
      this.#waiting.shift()?.();
    }
  }
}

/** One run's claim to a slot. It is given up while the run waits for its children, or a cap of 1 would deadlock. */
export class Seat implements Disposable {
  readonly #slots: Slots;
  readonly #signal: AbortSignal;
  #held = false;
  #waits = 0;
  #returning: Promise<unknown> = Promise.resolve();

  constructor(slots: Slots, signal: AbortSignal) {
    this.#slots = slots;
    this.#signal = signal;
  }

  async take(first = false): Promise<void> {
    await this.#slots.take(this.#signal, first);
    this.#held = true;
  }

  /** Several waits can overlap. The last to end takes the slot back. */
  async leaveFor<Value>(waiting: Promise<Value>): Promise<Value> {
    // A wait may begin while an earlier one is still in the queue to come back.
    const settled = Promise.allSettled([waiting]);
    this.#waits++;
    await this.#returning;
    this.#release();
    await settled;
    if (--this.#waits === 0) await (this.#returning = this.take(true));
    return waiting;
  }

  [Symbol.dispose](): void {
    this.#release();
  }

  #release(): void {
    if (this.#held) this.#slots.release();
    this.#held = false;
  }
}
