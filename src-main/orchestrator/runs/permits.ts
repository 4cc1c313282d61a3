import { abortable } from '../../common/abortable';

/**
 * The cap on subagents at work, for the whole process. The excess waits in order. p-limit cannot serve here, because a
 * run must be able to leave the queue, and to come back at its front.
 */
export class Permits {
  readonly #cap: () => number;
  readonly #waiting: (() => void)[] = [];
  #taken = 0;

  constructor(cap: () => number) {
    this.#cap = cap;
  }

  /** Waits for a permit. Set `first` for a run that has begun, because it should finish before new runs start. */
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

  /** Lets waiting runs in, as far as the cap allows. Call this when the cap has changed. */
  admit(): void {
    const cap = this.#cap();
    while (this.#taken < cap && this.#waiting.length > 0) {
      this.#taken++;
      this.#waiting.shift()?.();
    }
  }
}

/**
 * One run's right to be at work. The run gives it up while it waits to land, and while it waits for its children,
 * or a cap of 1 would deadlock.
 */
export class Permit implements Disposable {
  readonly #permits: Permits;
  readonly #signal: AbortSignal;
  #held = false;
  #waits = 0;
  #returning: Promise<unknown> = Promise.resolve();

  constructor(permits: Permits, signal: AbortSignal) {
    this.#permits = permits;
    this.#signal = signal;
  }

  async take(first = false): Promise<void> {
    await this.#permits.take(this.#signal, first);
    this.#held = true;
  }

  /** Several waits can overlap. The last to end takes the permit back. */
  async giveUpFor<Value>(waiting: Promise<Value>): Promise<Value> {
    // A wait may begin while an earlier one is still in the queue to come back.
    const settled = Promise.allSettled([waiting]);
    this.#waits++;
    await this.#returning;
    this.release();
    await settled;
    if (--this.#waits === 0) await (this.#returning = this.take(true));
    return waiting;
  }

  [Symbol.dispose](): void {
    this.release();
  }

  release(): void {
    if (this.#held) this.#permits.release();
    this.#held = false;
  }
}
