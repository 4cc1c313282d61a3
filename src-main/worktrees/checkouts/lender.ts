import { existsSync } from 'node:fs';
import { abortable, abortableResource } from '../../common/abortable';
import { paced } from '../../common/pacing';
import { Overlays } from '../overlays/overlays';
import type { CheckoutOptions, Tree, Worktree } from '../worktrees';
import { mirrorSurroundings } from './mirror-surroundings';
import type { Origin } from './origin';
import { prepareCheckout, type Surroundings } from './prepare';
import { repairLease } from './reclaim';
import { openWorktree } from './worktree';

/** Hands out a project's worktrees, each as an overlay or as a whole checkout. */
export class Lender {
  readonly #origin: Origin;
  readonly #surroundings: () => Promise<Surroundings>;
  readonly #overlays: Overlays;

  constructor(origin: Origin, surroundings: () => Promise<Surroundings>) {
    this.#origin = origin;
    this.#surroundings = surroundings;
    this.#overlays = new Overlays(origin);
  }

  async checkout(tree: Tree, options: CheckoutOptions): Promise<Worktree> {
    const { store, pool } = this.#origin;
    const { signal } = options;
    const users = await abortable(this.#surroundings(), signal);
    const surroundings = options.mirror ? mirrorSurroundings(users, options.mirror.hasIncluded) : users;
    const known = { checkedOut: tree, head: surroundings.repository.head };
    if (options.overlay && (await this.#overlays.suit(tree, surroundings))) {
      const open = async (): Promise<Worktree> =>
        openWorktree(this.#origin, {
          ...known,
          ...(await paced(() => this.#overlays.open(tree, surroundings, options), 3)),
        });
      // Other runs may wait for the same layer, so an abort leaves it to be finished.
      return abortableResource(store.use(open), signal);
    }
    const checkout = await pool.take(tree, signal);
    try {
      const lease = await prepareCheckout(this.#origin, checkout, tree, surroundings, options);
      signal?.throwIfAborted();
      return openWorktree(this.#origin, { ...known, checkout, lease });
    } catch (error) {
      pool.giveBack(checkout);
      throw error;
    }
  }

  async reclaim(id: string, tree: Tree | undefined): Promise<Worktree | null> {
    const { store, pool } = this.#origin;
    const checkout = pool.reclaim(id);
    const found = checkout?.lease();
    if (!checkout || !found || !existsSync(checkout.root)) {
      if (checkout) pool.giveBack(checkout);
      return null;
    }
    try {
      const lease = await repairLease(store, checkout, found, { id, tree, surroundings: this.#surroundings });
      const stack = checkout.layer ? await this.#overlays.reopen(checkout, checkout.layer, lease.tree) : undefined;
      return openWorktree(this.#origin, { checkout, lease, stack });
    } catch (error) {
      pool.release(checkout);
      throw error;
    }
  }
}
