import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import type { Base } from '../checkouts/bases';
import type { Checkout, Lease } from '../checkouts/checkout';
import type { Origin } from '../checkouts/origin';
import { furnish, leaseOut, type Furnished, type Surroundings } from '../checkouts/prepare';
import { randomName, removeAll } from '../files';
import { folderAt } from '../git/tree-lookup';
import { toBytes } from '../paths';
import type { CheckoutOptions, Tree } from '../worktrees';
import { writeDelta } from './delta';
import { layerFolders } from './layers';

/** The folders beneath an overlay, topmost first. They stay as they are until this is disposed of. */
export interface Stack extends AsyncDisposable {
  layers: string[];
  /** The tree that they hold. */
  tree: Tree;
  /** The lowest of them. */
  base: Base;
}

interface Made {
  stack: Stack;
  furnished: Furnished;
}

/** A layer, and the worktrees that are open on it. */
interface Shared {
  layer: string;
  /** The worktrees that start from these can join. They are absent if the layer is for one worktree alone. */
  start?: { tree: Tree; surroundings: Surroundings };
  users: number;
  made: Promise<Made>;
}

/**
 * Makes a project's worktrees as overlays. From the top, each has its own changes, what the runs of its fan-out were
 * given, the difference from the base to their tree, and the base.
 */
export class Overlays {
  readonly #origin: Origin;
  readonly #open = new Set<Shared>();

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  async suit(tree: Tree, { extras }: Surroundings): Promise<boolean> {
    const { store } = this.#origin;
    // The sandbox has its files in the home, and the kernel wants them on the same disk as an overlay's.
    if (statSync(store.home.dir).dev !== statSync(store.home.worktrees).dev) return false;
    // A borrowed folder's own overlay would hide any files that the tree has in that folder.
    const mounted = extras.lent.filter(({ kind, isLarge, isFolder }) => isLarge && isFolder && kind !== 'dependency');
    const found = await Promise.all(mounted.map(({ path }) => folderAt(store, tree, toBytes(path))));
    return found.every((folder) => folder === undefined);
  }

  async open(
    tree: Tree,
    surroundings: Surroundings,
    options: CheckoutOptions,
  ): Promise<{ checkout: Checkout; lease: Lease; stack: Stack }> {
    const { store, pool, layout } = this.#origin;
    // A verify must see which of its copies were read, and a resumed run's files must be found by its capture.
    const isOwn = Boolean(options.judging ?? options.generated ?? options.history);
    const start = isOwn ? undefined : { tree, surroundings };
    const known = start && this.#startingFrom(tree, surroundings);
    const layer = known?.layer ?? randomName();
    const checkout = pool.createOverlay(layer, tree);
    const root = isOwn ? checkout.root : layerFolders(store, layer).given;
    const shared = known ?? { layer, start, users: 0, made: this.#make(layer, root, tree, surroundings, options) };
    const leave = this.#join(shared);
    try {
      const { stack, furnished } = await shared.made;
      mkdirSync(join(checkout.root, layout.prefix), { recursive: true });
      const lease = leaseOut(checkout, furnished, surroundings);
      return { checkout, lease, stack: { ...stack, [Symbol.asyncDispose]: leave } };
    } catch (error) {
      await leave().finally(() => pool.giveBack(checkout));
      throw error;
    }
  }

  /** Stacks the tree anew beneath an overlay that has outlived its process, since the old base may have changed or gone. */
  async reopen({ root }: Checkout, layer: string, tree: Tree | undefined): Promise<Stack> {
    if (!tree) throw new ProblemError(`The record of this worktree is damaged. Copy what you need from ${root}.`);
    return this.#stack(layer, tree);
  }

  #startingFrom(tree: Tree, surroundings: Surroundings): Shared | undefined {
    return this.#open.values().find(({ start }) => start?.tree === tree && start.surroundings === surroundings);
  }

  /** Counts a worktree in, and returns the function that counts it out. */
  #join(shared: Shared): () => Promise<void> {
    shared.users++;
    this.#open.add(shared);
    return async () => {
      if (--shared.users > 0) return;
      this.#open.delete(shared);
      const [made] = await Promise.allSettled([shared.made]);
      if (made.status === 'fulfilled') await made.value.stack[Symbol.asyncDispose]();
    };
  }

  async #stack(layer: string, tree: Tree): Promise<Stack> {
    const { store, pool, latest } = this.#origin;
    const { dir, given } = layerFolders(store, layer);
    mkdirSync(given, { recursive: true });
    await using held = new AsyncDisposableStack();
    const base = held.use(await pool.bases.take(tree));
    const folder = join(dir, randomName());
    // What cannot be deleted now goes with the layer.
    held.defer(() => removeAll(folder).catch((error: unknown) => logSwallowed('deleting a layer', error)));
    const delta = await writeDelta(store, folder, { base: base.tree, tree, users: (await latest()).tree });
    return Object.assign(held.move(), { layers: [given, delta, base.checkout.root], tree, base });
  }

  async #make(layer: string, root: string, tree: Tree, from: Surroundings, options: CheckoutOptions): Promise<Made> {
    const stack = await this.#stack(layer, tree);
    try {
      const ground = { root, beneath: stack.layers.slice(1) };
      return { stack, furnished: await furnish(this.#origin, ground, { tree, lowest: stack.base }, from, options) };
    } catch (error) {
      await stack[Symbol.asyncDispose]();
      throw error;
    }
  }
}
