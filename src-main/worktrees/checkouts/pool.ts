import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { logSwallowed } from '../../common/diagnostics';
import { paced } from '../../common/pacing';
import { waitUntil } from '../../common/wait-until';
import { Spares } from '../copies/spares';
import { namesIn, randomName } from '../files';
import { checkoutBytes } from '../git/trees';
import { overlayName, removeUnusedLayers } from '../overlays/layers';
import { LIMITS, poolRoom } from '../snapshots/size-limits';
import { LostObjects, type Store } from '../store/store';
import type { Tree } from '../worktrees';
import { Bases } from './bases';
import { Checkout } from './checkout';
import { canCloneCheckouts, cloneCheckout } from './clone';

const DAY_MS = 24 * 60 * 60 * 1000;
/** Wipes wait for a lull, so that stopped runs save their work first. That took 30% off a Stop of 100 runs. */
const CALM_MS = 400;
const REVISIT_BYTES = 4 * 1024 ** 2;
const REVISIT_MS = 2100;

function isIdle(checkout: Checkout): boolean {
  return checkout.idleSince() !== undefined;
}

/** A project's checkouts. An idle checkout is unlocked, so any process can take it, today or after a restart. */
export class Pool implements AsyncDisposable {
  readonly bases: Bases;
  readonly #store: Store;
  /** Every checkout that was there at the last look. The objects are kept, because each remembers what it holds. */
  #known = new Map<string, Checkout>();
  readonly #held = new Map<string, Checkout>();
  /** These checkouts have been returned, and wait for their wipe. */
  readonly #dirty: Checkout[] = [];
  /** These overlays have been returned, and wait to be deleted. A new one costs less than a wipe. */
  readonly #spent: Checkout[] = [];
  /** The checkout that is being wiped or filled. Waiting for it is quicker than making a new one. */
  #preparing: { ready: Promise<Checkout | null>; isClaimed: boolean } | undefined;
  /** Wipes and fills run one at a time, to leave the processors to the runs. */
  readonly #background = pLimit(1);
  #sample: Tree | undefined;
  #bytes: number | undefined;
  #returnedAt = 0;
  #room: number | undefined;
  #canClone: Promise<boolean> | undefined;

  constructor(store: Store) {
    this.#store = store;
    const { signal } = store.home.closing;
    this.bases = new Bases(store, {
      fill: (tree, used) => this.#fill(tree, (checkout) => checkout.fill(tree, signal), signal, used),
      giveBack: (checkout) => this.giveBack(checkout),
    });
  }

  /** Returns every checkout that this process does not hold. */
  others(): Checkout[] {
    const checkoutOf = (name: string): Checkout =>
      this.#held.get(name) ?? this.#known.get(name) ?? new Checkout(this.#store, name);
    this.#known = new Map(namesIn(join(this.#store.dir, 'slots')).map((name) => [name, checkoutOf(name)]));
    return [...this.#known.values()].filter(({ name }) => !this.#held.has(name));
  }

  leased(): Checkout[] {
    return [...this.#held.values(), ...this.others()].filter((checkout) => checkout.lease());
  }

  hasWarm(isForOverlay: boolean): boolean {
    return (isForOverlay && this.bases.hasOne) || this.#dirty.length > 0 || this.others().some(isIdle);
  }

  /** Returns a locked checkout that holds the tree, and nothing else. */
  take(tree: Tree, signal?: AbortSignal): Promise<Checkout> {
    return this.#fill(tree, (checkout) => this.#fillNew(checkout, tree, signal), signal);
  }

  /** Returns a locked and empty checkout, to be laid over a layer that holds the tree. */
  createOverlay(layer: string, tree: Tree): Checkout {
    const checkout = this.#create(layer);
    checkout.filledWith = tree;
    return checkout;
  }

  /** Locks the checkout that was leased under this id, unless a live process has it. */
  reclaim(id: string): Checkout | null {
    const isIt = (checkout: Checkout): boolean => checkout.mayBe(id);
    return this.others().find((checkout) => isIt(checkout) && this.#hold(checkout, isIt)) ?? null;
  }

  /** Takes a checkout back at once. The wipe follows in the background. */
  giveBack(checkout: Checkout): void {
    if (!this.#held.has(checkout.name)) return;
    const waiting = checkout.layer ? this.#spent : this.#dirty;
    waiting.push(checkout);
    this.#returnedAt = performance.now();
    void this.#inBackground(async () => {
      await waitUntil(() => this.#returnedAt + CALM_MS, this.#store.home.closing.signal);
      const limit = checkout.layer ? 0 : await this.#limit();
      const isWanted = limit > 0 && (this.#known.size < limit || this.#idle().length < limit);
      const next = waiting.shift();
      if (!next) return;
      if (isWanted) await this.#prepare(next, () => this.#endLease(next).then(() => next.wipe()));
      else await this.#destroy(next);
    });
  }

  /** Unlocks a checkout without wiping it. */
  release(checkout: Checkout): void {
    checkout.unlock();
    this.#held.delete(checkout.name);
  }

  /** Fills up to `count` idle checkouts with the tree, and makes those that are lacking. */
  async warm(tree: Tree, count: number): Promise<void> {
    const { signal } = this.#store.home.closing;
    this.#sample = tree;
    const wanted = Math.min(count, await this.#limit());
    const behind = this.#idle()
      .slice(0, wanted)
      .filter(({ filledWith }) => filledWith !== tree);
    await this.#refresh(behind, tree);
    const isFull = (): boolean => this.#held.size + this.#idle().length >= wanted;
    for (let made = 0; made < wanted && !isFull(); made++) {
      await this.#inBackground(async () => {
        if (isFull()) return;
        const checkout = this.#create();
        behind.push(checkout);
        await this.#prepare(checkout, () => checkout.fill(tree, signal));
      });
    }
    if (behind.length === 0 || (this.#bytes ?? 0) < REVISIT_BYTES) return;
    // Git reads in full each file that is no older than the index, and a wipe reads each folder that has just changed.
    // Filling again once the clock has moved on took 20 runs on 10,000 files from about 10.5 s to about 7 s.
    await delay(REVISIT_MS, undefined, { signal });
    await this.#refresh(behind, tree);
  }

  /** Takes back the checkouts that dead processes left. */
  async sweep(keep: ReadonlySet<string>): Promise<void> {
    const isLeft = (checkout: Checkout): boolean => {
      const lease = checkout.lease();
      return lease ? !lease.isKept && !keep.has(lease.id) : !checkout.idleSince();
    };
    for (const checkout of this.others()) if (isLeft(checkout) && this.#hold(checkout, isLeft)) this.giveBack(checkout);
    await this.expire();
    await this.#backgroundDone();
    await removeUnusedLayers(this.#store);
  }

  /** Deletes the checkouts and the spare dependencies that have long been idle. */
  async expire(): Promise<void> {
    const longAgo = Date.now() - LIMITS.poolDays * DAY_MS;
    await this.remove((checkout) => (checkout.idleSince()?.getTime() ?? Infinity) < longAgo);
    await new Spares(this.#store).removeOlderThan(longAgo);
  }

  /** Deletes the checkouts that no live process holds, and that pass the test. */
  async remove(isUnwanted: (checkout: Checkout) => boolean): Promise<void> {
    for (const checkout of this.others())
      if (isUnwanted(checkout) && this.#hold(checkout, isUnwanted)) await this.#destroy(checkout);
  }

  /** Deletes every checkout that no run has. */
  async drain(): Promise<void> {
    await this.#retireBase();
    await Promise.all(this.#returned().map((checkout) => this.#destroy(checkout)));
    await this.#backgroundDone();
    await this.remove((checkout) => !checkout.lease());
    await new Spares(this.#store).removeOlderThan(Infinity);
    this.#sample = undefined;
  }

  /** Wipes that have not begun are left to whoever takes the checkout next, so that quitting is quick. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#retireBase();
    await this.#backgroundDone();
    // A folder that keeps its lease is taken back by the next sweep.
    const end = (checkout: Checkout): Promise<void> =>
      this.#endLease(checkout).catch((error: unknown) => logSwallowed('ending a lease', error));
    await Promise.all(this.#returned().map(end));
    for (const checkout of this.#held.values()) this.release(checkout);
  }

  /** Takes the returned checkouts off the lists of those that wait. */
  #returned(): Checkout[] {
    return [...this.#dirty.splice(0), ...this.#spent.splice(0)];
  }

  /** No run has written to a base, so it needs no wipe. */
  async #retireBase(): Promise<void> {
    const checkout = await this.bases.retire();
    if (!checkout) return;
    if (existsSync(checkout.index)) checkout.mark('idle');
    this.release(checkout);
  }

  /** Fills a used checkout with the tree. Failing that, it has `fillNew` fill a new one. */
  async #fill(
    tree: Tree,
    fillNew: (checkout: Checkout) => Promise<void>,
    signal: AbortSignal | undefined,
    given?: Checkout,
  ): Promise<Checkout> {
    this.#sample = tree;
    const used = given ?? (await paced(() => this.#takeUsed(), 5));
    const checkout = used ?? this.#create();
    try {
      await (used ? used.fill(tree, signal) : fillNew(checkout));
      return checkout;
    } catch (error) {
      if (signal?.aborted) this.giveBack(checkout);
      else await this.#destroy(checkout);
      if (!used || signal?.aborted || error instanceof LostObjects) throw error;
      logSwallowed('reusing a checkout', error);
      return this.#fill(tree, fillNew, signal);
    }
  }

  /** Where the disk can clone files, a new checkout begins as a clone of the base. */
  async #fillNew(checkout: Checkout, tree: Tree, signal: AbortSignal | undefined): Promise<void> {
    if (await (this.#canClone ??= canCloneCheckouts(this.#store))) {
      using base = await this.bases.take(tree, signal);
      await cloneCheckout(this.#store, base.checkout, checkout, signal);
    }
    await checkout.fill(tree, signal);
  }

  async #refresh(checkouts: readonly Checkout[], tree: Tree): Promise<void> {
    for (const checkout of checkouts) {
      await this.#inBackground(async () => {
        if (!isIdle(checkout) || !this.#hold(checkout, isIdle)) return;
        checkout.mark('dirty');
        // An abort would cost the whole folder, so quitting waits for this one.
        await this.#prepare(checkout, () => checkout.wipe().then(() => checkout.fill(tree)));
      });
    }
  }

  #idle(): Checkout[] {
    return this.others().filter(isIdle);
  }

  /** Locks a checkout, and tests it again, because another process may have had it in between. */
  #hold(checkout: Checkout, suits: (checkout: Checkout) => boolean): boolean {
    if (this.#held.has(checkout.name) || !checkout.tryLock()) return false;
    this.#held.set(checkout.name, checkout);
    if (suits(checkout)) return true;
    this.release(checkout);
    return false;
  }

  #create(layer?: string): Checkout {
    for (;;) {
      const checkout = new Checkout(this.#store, layer ? overlayName(randomName(), layer) : randomName());
      if (!this.#hold(checkout, () => true)) continue;
      this.#known.set(checkout.name, checkout);
      return checkout;
    }
  }

  async #takeUsed(): Promise<Checkout | null> {
    const others = this.others();
    const idle = others.find((checkout) => isIdle(checkout) && this.#hold(checkout, isIdle));
    idle?.mark('dirty');
    if (idle) return idle;
    const isUnleased = (checkout: Checkout): boolean => !checkout.layer && !checkout.lease();
    const dirty =
      this.#dirty.shift() ?? others.find((checkout) => isUnleased(checkout) && this.#hold(checkout, isUnleased));
    if (dirty) return this.#orDestroy(dirty, () => this.#endLease(dirty).then(() => dirty.wipe()));
    if (!this.#preparing || this.#preparing.isClaimed) return null;
    this.#preparing.isClaimed = true;
    return this.#preparing.ready;
  }

  /** Syncs a run's objects and the events that name them first, because until then its checkout is the only copy. */
  async #endLease(checkout: Checkout): Promise<void> {
    if (checkout.lease()) await Promise.all([this.#store.sync(), this.#store.home.syncLog()]);
    checkout.mark('dirty');
  }

  /** Runs a job that makes a checkout ready. If the job fails, the checkout is deleted and the result is null. */
  async #orDestroy(checkout: Checkout, job: () => Promise<void>): Promise<Checkout | null> {
    try {
      await job();
      return checkout;
    } catch (error) {
      logSwallowed('wiping or filling a checkout', error);
      await this.#destroy(checkout);
      return null;
    }
  }

  async #prepare(checkout: Checkout, job: () => Promise<void>): Promise<void> {
    const preparing = { ready: this.#orDestroy(checkout, job), isClaimed: false };
    this.#preparing = preparing;
    const ready = await preparing.ready;
    this.#preparing = undefined;
    if (!ready || preparing.isClaimed) return;
    checkout.mark('idle');
    this.release(checkout);
  }

  async #destroy(checkout: Checkout): Promise<void> {
    // The next sweep tries again with what cannot be deleted now.
    await this.#endLease(checkout)
      .then(() => checkout.destroy())
      .catch((error: unknown) => logSwallowed('deleting a checkout', error));
    this.release(checkout);
  }

  /** Returns how many idle checkouts fit in the disk limit. */
  async #limit(): Promise<number> {
    if (this.#sample) this.#bytes ??= await checkoutBytes(this.#store, this.#sample);
    this.#room ??= poolRoom(this.#store.dir);
    return Math.min(LIMITS.poolFolders, Math.floor(this.#room / Math.max(1, this.#bytes ?? 0)));
  }

  /** A job that fails only leaves the pool with fewer checkouts ready, so the failure is just logged. */
  #inBackground(job: () => Promise<void>): Promise<void> {
    return this.#background(() => (this.#store.home.closing.signal.aborted ? undefined : job())).catch(
      (error: unknown) => {
        if (!this.#store.home.closing.signal.aborted) logSwallowed('preparing a checkout', error);
      },
    );
  }

  #backgroundDone(): Promise<void> {
    return this.#background(() => {});
  }
}
