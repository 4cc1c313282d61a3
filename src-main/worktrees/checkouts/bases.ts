import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import { abortableResource } from '../../common/abortable';
import { editsOf } from '../git/trees';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import type { Checkout } from './checkout';

/** A base serves a tree that differs in this many files. With time to spare, it is brought up to date sooner. */
const MOST_EDITS = { taking: 1000, warming: 50 };

/** A checkout that no run writes to, and that overlays are laid over or clones are made of. It is held until disposed of. */
export interface Base extends Disposable {
  checkout: Checkout;
  tree: Tree;
  /** Says that it has lost files, so that nothing more is laid over it. */
  distrust(this: void): void;
}

interface Held {
  checkout: Checkout;
  tree: Tree;
  users: number;
  /** The store's count of collections when it was filled. After another, its tree may be gone. */
  collections: number;
  isDamaged?: true;
}

interface Supply {
  /** Returns a locked checkout of the tree, which is `used` if that can be filled again. */
  fill(tree: Tree, used?: Checkout): Promise<Checkout>;
  giveBack(checkout: Checkout): void;
}

/** Shares one base among a project's worktrees. A base never changes while it is in use, so a new one may replace it. */
export class Bases {
  readonly #store: Store;
  readonly #supply: Supply;
  readonly #oneAtATime = pLimit(1);
  #current: Held | undefined;

  constructor(store: Store, supply: Supply) {
    this.#store = store;
    this.#supply = supply;
  }

  get hasOne(): boolean {
    return this.#current !== undefined;
  }

  /** Returns a base that holds the tree, or one that is close to it. An abort does not stop a base from being filled. */
  take(tree: Tree, signal?: AbortSignal): Promise<Base> {
    const taking = this.#oneAtATime(async (): Promise<Base> => {
      const held = await this.#near(tree, MOST_EDITS.taking);
      held.users++;
      const release = (): void => {
        if (--held.users === 0 && held !== this.#current) this.#supply.giveBack(held.checkout);
      };
      const distrust = (): void => void (held.isDamaged = true);
      return { checkout: held.checkout, tree: held.tree, distrust, [Symbol.dispose]: release };
    });
    return abortableResource(taking, signal);
  }

  async warm(tree: Tree): Promise<void> {
    await this.#oneAtATime(() => (this.#current?.users ? undefined : this.#near(tree, MOST_EDITS.warming)));
  }

  /** Stops sharing the base, and returns its checkout unless a worktree still rests on it. */
  retire(): Promise<Checkout | undefined> {
    return this.#oneAtATime(() => this.#retire());
  }

  #retire(): Checkout | undefined {
    const held = this.#current;
    this.#current = undefined;
    return held?.users === 0 ? held.checkout : undefined;
  }

  async #near(tree: Tree, mostEdits: number): Promise<Held> {
    const { collections } = this.#store;
    const held = this.#current;
    if (held?.collections === collections && !held.isDamaged && existsSync(held.checkout.root)) {
      const edits = await editsOf(this.#store, { base: held.tree, result: tree });
      if (edits.length <= mostEdits) return held;
    }
    const checkout = await this.#supply.fill(tree, this.#retire());
    return (this.#current = { checkout, tree, users: 0, collections });
  }
}
