import { existsSync } from 'node:fs';
import { copyFile, link, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import { within } from '../../common/within';
import { commitPending, dropPending, pendingIn } from '../apply/pending-landing';
import type { Checkout } from '../checkouts/checkout';
import { moveLeasedCheckouts } from '../checkouts/move-checkouts';
import type { Pool } from '../checkouts/pool';
import { layoutAt, recordedPrefix, recordPrefix } from '../layout';
import { statOf } from '../paths';
import { isSameProject } from '../same-project';
import type { Traces } from '../worktrees';
import { collect } from './collect';
import { hasGrown, packAll, waitForPackLock } from './packing';
import type { Store } from './store';
import type { StoreUpkeep } from './store-upkeep';

export function upkeepOf(store: Store, pool: Pool): StoreUpkeep {
  let measuredAt = 0;
  return {
    key: store.key,
    lastOpenedAt: () => Number((statOf(join(store.dir, 'users')) ?? statOf(store.dir))?.mtimeMs ?? Date.now()),
    async hasGrown() {
      // Only use makes a store grow, and the process that uses it looks after it.
      const { uses } = store;
      if (uses === measuredAt || !existsSync(store.dir)) return false;
      if (await hasGrown(store)) return true;
      if (!store.isInUse) measuredAt = uses;
      return false;
    },
    pack: (signal) => packAll(store, signal),
    unpin: () => store.pinned.clear(),
    collect: (collection) => collect(store, pool, collection),
    expireWorktrees: () => pool.expire(),
    async removeUnclaimed(read, unnamed) {
      // Only a lease that was there before the logs were read can be judged by them.
      const leases = new Set(pool.others().flatMap((checkout) => checkout.lease()?.id ?? []));
      const claims = leases.size > 0 && (await read());
      if (!claims) return;
      const isUnclaimed = (checkout: Checkout): boolean => {
        const lease = checkout.lease();
        if (!lease || !leases.has(lease.id)) return false;
        if (!lease.isUnreadable) return (claims.get(lease.id) ?? unnamed) === 'released';
        const about = [...claims].flatMap(([id, claim]) => (checkout.mayBe(id) ? claim : []));
        return (about.length > 0 ? about : [unnamed]).every((claim) => claim === 'captured' || claim === 'released');
      };
      await pool.remove(isUnclaimed);
    },
  };
}

/** Objects never change, so two stores can share their files. */
async function shareFiles(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) await shareFiles(source, target);
    else
      await link(source, target).catch((error: unknown) =>
        codeOf(error) === 'EEXIST' ? undefined : copyFile(source, target),
      );
  }
}

/** Gives the store of a project's new place all that the store of its old place has. */
export async function carryOver(
  from: { store: Store; dir: string },
  to: { store: Store; dir: string },
  traces?: Traces,
): Promise<void> {
  const { home } = to.store;
  const prefix = await recordedPrefix(from.store, from.dir);
  if (prefix === null || from.store === to.store) return;
  const layout = layoutAt(to.dir, prefix);
  if (within(layout.root, to.dir) !== prefix || ((await recordedPrefix(to.store, to.dir)) ?? prefix) !== prefix) {
    throw new ProblemError(
      `${to.dir} does not have the place in its repository that ${from.dir} had, so earlier work would land in the ` +
        'wrong folders. Move it back to land that work, or start a new conversation here.',
      'folder',
    );
  }
  if (traces && !(await from.store.use(() => isSameProject(from.store, layout.root, traces)))) {
    throw new ProblemError(
      `${to.dir} does not look like the project that was at ${from.dir}: it has neither its commits nor its files. ` +
        'Nothing was changed. Bring that folder back, or use the place that it has moved to.',
      'folder',
    );
  }
  const oldRoot = layoutAt(from.dir, prefix).root;
  await from.store.use(() =>
    to.store.use(async () => {
      using _lock = await waitForPackLock(from.store);
      for (const name of ['objects', 'private']) await shareFiles(join(from.store.dir, name), join(to.store.dir, name));
      to.store.noteCopiedObjects();
      await recordPrefix(to.store, prefix);
      for (const tree of from.store.pinned) to.store.pin(tree);
      await moveLeasedCheckouts({ store: from.store, root: oldRoot }, { store: to.store, root: layout.root });
    }),
  );
  const pending = pendingIn(home, oldRoot);
  if (!pending || existsSync(oldRoot)) return;
  await commitPending(home, { ...pending, place: layout, store: to.store.key });
  dropPending(home, oldRoot);
}
