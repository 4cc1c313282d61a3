import type { Verification } from '../../../src-shared/log/runs';
import type { Trials } from './verify/verify';

/** Each card of a convoy names all the others, so the log grows with the square of this. */
const LARGEST = 128;
/** On a project that fails, trying each change alone costs a verify run for each, so it is done only for a few. */
const MOST_TO_TRY_ALONE = 5;

/**
 * Chooses which of the waiting changes are tried together, as a convoy. A convoy that fails is halved until the failure
 * is one change's own. Every change gets its verdict from a try that it was part of, and is only ever blamed alone.
 */
export class Convoys<Item> {
  /** What verify has shown since the present search began. */
  trials: Trials = new Map();
  /** The changes among which the last failure lies. */
  #suspects: readonly Item[] = [];
  /** The changes that have to be tried alone. */
  #singles: readonly Item[] = [];
  #good = 0;
  #bad = 0;

  /** Returns the next convoy. The oldest change that waits takes along those that `fit` it. */
  next(waiting: readonly Item[], fit: (first: Item, other: Item) => boolean = () => true): Item[] {
    this.#suspects = this.#suspects.filter((item) => waiting.includes(item));
    const single = this.#singles.find((item) => waiting.includes(item));
    if (single) return [single];
    if (this.#suspects.length > 0) return this.#suspects.slice(0, Math.max(1, this.#suspects.length >> 1));

    this.trials = new Map();
    // Where bad changes are common, halving costs more than it saves, so a convoy is sized to hold about one of them.
    const size = this.#bad < 2 ? LARGEST : Math.min(LARGEST, Math.max(1, Math.floor(this.#good / this.#bad)));
    const [first] = waiting;
    return first ? waiting.filter((item) => item === first || fit(first, item)).slice(0, size) : [];
  }

  passed(convoy: readonly Item[]): void {
    this.#good += convoy.length;
  }

  /** Returns whether the failure is the result for each of the convoy's changes. If not, they are to be tried again. */
  failed(convoy: readonly Item[], verification: Verification | undefined): boolean {
    const isAlone = convoy.length === 1;
    this.#suspects = [];
    if (verification?.failsWithout) {
      // Where the project fails anyway, halving finds nothing. One change alone may be the cure, though.
      if (isAlone || convoy.length > MOST_TO_TRY_ALONE) return true;
      this.breakUp(convoy);
      return false;
    }
    if (!isAlone) this.#suspects = convoy;
    else if (verification) this.#bad++;
    return isAlone;
  }

  /** Has each change tried alone, after a failure that halving cannot narrow down. */
  breakUp(convoy: readonly Item[]): void {
    this.#singles = convoy;
    this.#suspects = [];
  }
}
