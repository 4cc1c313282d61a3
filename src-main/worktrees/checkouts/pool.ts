import { join } from 'node:path';
import pLimit from 'p-limit';
import { logSwallowed } from '../../common/diagnostics';
import { paced } from '../../common/pacing';
import { namesIn, randomName } from '../files';
import { checkoutBytes } from '../git/trees';
import { LIMITS, poolRoom } from '../snapshots/size-limits';
import { LostObjects, type Store } from '../store/store';
import type { Tree } from '../worktrees';
import { Slot } from './checkout';

const DAY_MS = 24 * 60 * 60 * 1000;

function isIdle(slot: Slot): boolean {
  return slot.idleSince() !== undefined;
}

/** A project's worktree folders. An idle one is unlocked, so any process can take it, today or after a restart. */
export class Pool implements AsyncDisposable {
  readonly #store: Store;
  /** Every folder that was there at the last look, since each remembers what spares it work. */
  #known = new Map<string, Slot>();
  readonly #held = new Map<string, Slot>();
  /** Returned, and waiting for their wipe. */
  readonly #dirty: Slot[] = [];
  /** The folder that is being wiped or filled, which a checkout would rather wait for than start a new one. */
  #preparing: { ready: Promise<Slot | null>; isClaimed: boolean } | undefined;
  /** Wipes and fills run one at a time, to leave the processors to the runs. */
  readonly #background = pLimit(1);
  #sample: Tree | undefined;
  #bytes: number | undefined;
  #room: number | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Every folder that this process does not hold. */
  others(): Slot[] {
    const slotOf = (name: string): Slot => this.#held.get(name) ?? this.#known.get(name) ?? new Slot(this.#store, name);
    this.#known = new Map(namesIn(join(this.#store.dir, 'slots')).map((name) => [name, slotOf(name)]));
    return [...this.#known.values()].filter(({ name }) => !this.#held.has(name));
  }

  leased(): Slot[] {
    return [...this.#held.values(), ...this.others()].filter((slot) => slot.lease());
  }

  hasWarm(): boolean {
    return this.#dirty.length > 0 || this.others().some(isIdle);
  }

  /** A locked folder that holds the tree, and nothing else. */
  async take(tree: Tree, signal?: AbortSignal): Promise<Slot> {
    this.#sample = tree;
    const used = await paced(() => this.#takeUsed());
    const slot = used ?? this.#create();
    try {
      await slot.fill(tree, signal);
      return slot;
    } catch (error) {
      if (signal?.aborted) this.giveBack(slot);
      else await this.#destroy(slot);
      if (!used || signal?.aborted || error instanceof LostObjects) throw error;
      logSwallowed('reusing a checkout', error);
      return this.take(tree, signal);
    }
  }

  /** Locks the folder that was leased under this id, unless a live process has it. */
  reclaim(id: string): Slot | null {
    const isIt = (slot: Slot): boolean => slot.mayBe(id);
    return this.others().find((slot) => isIt(slot) && this.#hold(slot, isIt)) ?? null;
  }

  /** Returns at once. The wipe follows in the background. */
  giveBack(slot: Slot): void {
    if (!this.#held.has(slot.name)) return;
    this.#dirty.push(slot);
    void this.#inBackground(async () => {
      const limit = await this.#limit();
      const isWanted = this.#known.size < limit || this.#idle().length < limit;
      const next = this.#dirty.shift();
      if (!next) return;
      if (isWanted) await this.#prepare(next, () => this.#endLease(next).then(() => next.wipe()));
      else await this.#destroy(next);
    });
  }

  /** Lets go of a folder as it is. */
  release(slot: Slot): void {
    slot.unlock();
    this.#held.delete(slot.name);
  }

  /** Brings up to `count` idle folders to the tree, and makes those that are lacking. */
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
        const slot = this.#create();
        await this.#prepare(slot, () => slot.fill(tree, signal));
      });
    }
  }

  /** Takes back what dead processes left. */
  async sweep(keep: ReadonlySet<string>): Promise<void> {
    const isLeft = (slot: Slot): boolean => {
      const lease = slot.lease();
      return lease ? !lease.isKept && !keep.has(lease.id) : !slot.idleSince();
    };
    for (const slot of this.others()) if (isLeft(slot) && this.#hold(slot, isLeft)) this.giveBack(slot);
    await this.expire();
    await this.#backgroundDone();
  }

  /** Deletes the folders that have long been idle. */
  expire(): Promise<void> {
    return this.remove((slot) => Date.now() - (slot.idleSince()?.getTime() ?? Date.now()) > LIMITS.poolDays * DAY_MS);
  }

  /** Deletes those folders that no live process holds, and that pass the test. */
  async remove(isUnwanted: (slot: Slot) => boolean): Promise<void> {
    for (const slot of this.others()) if (isUnwanted(slot) && this.#hold(slot, isUnwanted)) await this.#destroy(slot);
  }

  /** Deletes every folder that no run has. */
  async drain(): Promise<void> {
    await Promise.all(this.#dirty.splice(0).map((slot) => this.#destroy(slot)));
    await this.#backgroundDone();
    await this.remove((slot) => !slot.lease());
    this.#sample = undefined;
  }

  /** Wipes that have not begun are left to whoever takes the folder next, so that quitting is quick. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#backgroundDone();
    // A folder that keeps its lease is taken back by the next sweep.
    const end = (slot: Slot): Promise<void> =>
      this.#endLease(slot).catch((error: unknown) => logSwallowed('ending a lease', error));
    await Promise.all(this.#dirty.splice(0).map(end));
    for (const slot of this.#held.values()) this.release(slot);
  }

  async #refresh(slots: readonly Slot[], tree: Tree): Promise<void> {
    for (const slot of slots) {
      await this.#inBackground(async () => {
        if (!isIdle(slot) || !this.#hold(slot, isIdle)) return;
        slot.mark('dirty');
        // An abort would cost the whole folder, so quitting waits for this one.
        await this.#prepare(slot, () => slot.wipe().then(() => slot.fill(tree)));
      });
    }
  }

  #idle(): Slot[] {
    return this.others().filter(isIdle);
  }

  /** Locks a folder, and asks again whether it suits: another process may have had it in between. */
  #hold(slot: Slot, suits: (slot: Slot) => boolean): boolean {
    if (this.#held.has(slot.name) || !slot.tryLock()) return false;
    this.#held.set(slot.name, slot);
    if (suits(slot)) return true;
    this.release(slot);
    return false;
  }

  #create(): Slot {
    for (;;) {
      const slot = new Slot(this.#store, randomName());
      if (!this.#hold(slot, () => true)) continue;
      this.#known.set(slot.name, slot);
      return slot;
    }
  }

  async #takeUsed(): Promise<Slot | null> {
    const others = this.others();
    const idle = others.find((slot) => isIdle(slot) && this.#hold(slot, isIdle));
    idle?.mark('dirty');
    if (idle) return idle;
    const isUnleased = (slot: Slot): boolean => !slot.lease();
    const dirty = this.#dirty.shift() ?? others.find((slot) => isUnleased(slot) && this.#hold(slot, isUnleased));
    if (dirty) return this.#attempt(dirty, () => this.#endLease(dirty).then(() => dirty.wipe()));
    if (!this.#preparing || this.#preparing.isClaimed) return null;
    this.#preparing.isClaimed = true;
    return this.#preparing.ready;
  }

  /** Until the objects of a run's work and the events that name them are on the disk, its folder is the only copy. */
  async #endLease(slot: Slot): Promise<void> {
    if (slot.lease()) await Promise.all([this.#store.sync(), this.#store.home.syncLog()]);
    slot.mark('dirty');
  }

  /** A folder that cannot be made ready is not worth saving. */
  async #attempt(slot: Slot, job: () => Promise<void>): Promise<Slot | null> {
    try {
      await job();
      return slot;
    } catch (error) {
      logSwallowed('wiping or filling a checkout', error);
      await this.#destroy(slot);
      return null;
    }
  }

  async #prepare(slot: Slot, job: () => Promise<void>): Promise<void> {
    const preparing = { ready: this.#attempt(slot, job), isClaimed: false };
    this.#preparing = preparing;
    const ready = await preparing.ready;
    this.#preparing = undefined;
    if (!ready || preparing.isClaimed) return;
    slot.mark('idle');
    this.release(slot);
  }

  async #destroy(slot: Slot): Promise<void> {
    // The next sweep tries again with what cannot be deleted now.
    await this.#endLease(slot)
      .then(() => slot.destroy())
      .catch((error: unknown) => logSwallowed('deleting a checkout', error));
    this.release(slot);
  }

  /** How many idle folders fit in the disk limit. */
  async #limit(): Promise<number> {
    if (this.#sample) this.#bytes ??= await checkoutBytes(this.#store, this.#sample);
    this.#room ??= poolRoom(this.#store.dir);
    return Math.min(LIMITS.poolFolders, Math.floor(this.#room / Math.max(1, this.#bytes ?? 0)));
  }

  /** A job that fails only leaves the pool colder. */
  #inBackground(job: () => Promise<void>): Promise<void> {
    return this.#background(() => (this.#store.home.closing.signal.aborted ? undefined : job())).catch(
      (error: unknown) => logSwallowed('preparing a checkout', error),
    );
  }

  #backgroundDone(): Promise<void> {
    return this.#background(() => {});
  }
}
