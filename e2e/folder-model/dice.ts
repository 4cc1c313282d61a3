import { createHash } from 'node:crypto';

/** Makes random choices that depend only on a key, so that leaving one step out hardly changes the others. */
export class Dice {
  readonly #key: string;
  #rolls = 0;

  constructor(key: string) {
    this.#key = key;
  }

  /** Returns a whole number from 0 up to, but not including, the limit. */
  below(limit: number): number {
    return (
      createHash('sha1')
        .update(`${this.#key}:${this.#rolls++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  chance(share: number): boolean {
    return this.below(1000) < share * 1000;
  }

  /** Returns one of the items, or undefined if there are none. */
  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length || 1)];
  }

  weighted<Name extends string>(weights: Record<Name, number>): Name {
    return this.pick(
      Object.entries<number>(weights).flatMap(([name, weight]) => Array<Name>(weight).fill(name as Name)),
    );
  }
}
