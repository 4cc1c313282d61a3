/** An answer that callers share while it is under way, and for a time afterwards. A failure is not kept. */
export class SharedAnswer<Value> {
  readonly #keptMs: number;
  readonly #ask: () => Promise<Value>;
  #latest: { answer: Promise<Value>; until: number } | null = null;

  constructor(keptMs: number, ask: () => Promise<Value>) {
    this.#keptMs = keptMs;
    this.#ask = ask;
  }

  get(): Promise<Value> {
    if (this.#latest && performance.now() < this.#latest.until) return this.#latest.answer;
    const latest = { answer: this.#ask(), until: Infinity };
    this.#latest = latest;
    latest.answer.then(
      () => (latest.until = performance.now() + this.#keptMs),
      () => (latest.until = 0),
    );
    return latest.answer;
  }

  /** Drops the answer, unless a new one is already under way. Returns whether it did. */
  forget(): boolean {
    if (this.#latest?.until === Infinity) return false;
    this.#latest = null;
    return true;
  }
}
