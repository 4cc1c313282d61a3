import { abortable } from '../../common/abortable';

/**
 * A cap on subagents at work, for the whole process. The excess waits in order. p-limit cannot serve here, because a
 * run must be able to leave the queue, and to come back at its front.
 */
export class Permits {
  readonly #cap: () => number;
  readonly #waiting: { weight: number; resolve: () => void }[] = [];
  #taken = 0;

  constructor(cap: () => number) {
    this.#cap = cap;
  }

  /** Whether a run that asked now would have to wait. */
  isFull(weight: number): boolean {
    return this.#waiting.length > 0 || !this.#fits(weight, this.#cap());
  }

  /** Waits for a permit. Set `first` for a run that has begun, because it should finish before new runs start. */
  async take(signal: AbortSignal, first = false, weight = 1): Promise<void> {
    signal.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers<void>();
    const waiter = { weight, resolve };
    if (first) this.#waiting.unshift(waiter);
    else this.#waiting.push(waiter);
    this.admit();
    try {
      await abortable(promise, signal);
    } catch (error) {
      const place = this.#waiting.indexOf(waiter);
      if (place >= 0) this.#waiting.splice(place, 1);
      this.release(place >= 0 ? 0 : weight);
      throw error;
    }
  }

  release(weight = 1): void {
    this.#taken -= weight;
    this.admit();
  }

  /** Lets waiting runs in, as far as the cap allows. Call this when the cap has changed. */
  admit(): void {
    const cap = this.#cap();
    for (let next = this.#waiting[0]; next && this.#fits(next.weight, cap); next = this.#waiting[0]) {
      this.#taken += next.weight;
      this.#waiting.shift();
      next.resolve();
    }
  }

  /** A run that is larger than the cap is let in alone. */
  #fits(weight: number, cap: number): boolean {
    return this.#taken === 0 || this.#taken + weight <= cap;
  }
}

/** A share of one cap. `waitsFor` is what the run's card says while that cap is full. */
export interface Need {
  permits: Permits;
  weight: number;
  waitsFor?: string;
}

/**
 * One run's right to be at work. The run gives it up while it waits to land, and while it waits for its children,
 * or a cap of 1 would deadlock.
 */
export class Permit implements Disposable {
  readonly #needs: () => readonly Need[];
  readonly #signal: AbortSignal;
  readonly #onWait: (words: string | null) => void;
  readonly #held: Need[] = [];
  #waits = 0;
  #returning: Promise<unknown> = Promise.resolve();

  /** All runs must list their needs in one order, or two could each hold what the other waits for. */
  constructor(needs: () => readonly Need[], signal: AbortSignal, onWait: (words: string | null) => void) {
    this.#needs = needs;
    this.#onWait = onWait;
    this.#signal = signal;
  }

  /** `signal` must abort when the run's does. */
  async take(first = false, signal = this.#signal): Promise<void> {
    for (const need of this.#needs()) {
      const { permits, weight, waitsFor } = need;
      const words = permits.isFull(weight) ? waitsFor : undefined;
      if (words) this.#onWait(words);
      await permits.take(signal, first, weight);
      this.#held.push(need);
      if (words) this.#onWait(null);
    }
  }

  /** Adds the needs of the first choice that has room, or else of the one that has room soonest. Returns its key. */
  async takeAny(choices: ReadonlyMap<string, readonly Need[]>, first: boolean, until: AbortSignal): Promise<string> {
    const free = [...choices].find(([, needs]) => needs.every(({ permits, weight }) => !permits.isFull(weight)));
    const over = new AbortController();
    const signal = AbortSignal.any([until, over.signal]);
    const tries = (free ? [free] : [...choices]).map(async ([key, needs]) => {
      using own = new Permit(
        () => needs,
        signal,
        () => {},
      );
      await own.take(first);
      signal.throwIfAborted();
      over.abort();
      this.#held.push(...own.#held.splice(0));
      return key;
    });
    return Promise.any(tries).catch(() => Promise.reject(until.reason));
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
    for (const { permits, weight } of this.#held.splice(0)) permits.release(weight);
  }
}
