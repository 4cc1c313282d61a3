interface Waiter {
  urgent: boolean;
  admit(): void;
}

/**
 * Lends the model's few sequences: to urgent requests first, and otherwise in the order of asking. p-limit cannot
 * serve here, because it has no priorities.
 */
export class Sequences<Item> {
  readonly #free: Item[];
  readonly #waiting: Waiter[] = [];

  constructor(items: readonly Item[]) {
    this.#free = [...items];
  }

  /** Gives the free item with the highest `fit`, which is the one that has read most of the prompt already. */
  take(urgent: boolean, fit: (item: Item) => number, signal: AbortSignal): Promise<{ item: Item } & Disposable> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        reject(new Error('Stopped.'));
      };
      const admit = (): void => {
        signal.removeEventListener('abort', leave);
        const item = this.#free.reduce((best, other) => (fit(other) > fit(best) ? other : best));
        this.#free.splice(this.#free.indexOf(item), 1);
        resolve({
          item,
          [Symbol.dispose]: () => {
            this.#free.push(item);
            this.#admit();
          },
        });
      };
      const waiter = { urgent, admit };
      signal.addEventListener('abort', leave, { once: true });
      this.#waiting.push(waiter);
      this.#waiting.sort((a, b) => Number(b.urgent) - Number(a.urgent));
      this.#admit();
    });
  }

  #admit(): void {
    if (this.#free.length > 0) this.#waiting.shift()?.admit();
  }
}
