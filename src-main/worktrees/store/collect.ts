import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { logSwallowed } from '../../common/diagnostics';
import { renamePathSync } from '../../common/held-files';
import type { Pool } from '../checkouts/pool';
import { namesIn, randomName, readIfThere, removeAll } from '../files';
import { indexEntries } from '../git/index-entries';
import { hasSoundChecksum } from './object-files';
import { contentsOf, replaceWith, tryPackLock, writePack } from './packing';
import { presentAmong, reachableFrom } from './restore-objects';
import type { Store, Tracked } from './store';
import { prepareStore, removeDamagedObjects } from './store-checks';
import type { Collection } from './store-upkeep';

export const TRASH_PREFIX = 'trash-';

/**
 * The ids that the pending landings name for this store, or null while a landing in it is under way. It reads the
 * records as text, so that one which is torn, or from a later release, still counts.
 */
async function idsInPendingLandings({ home, key }: Store): Promise<string[] | null> {
  const ids: string[] = [];
  for (const name of namesIn(home.pendingLandings)) {
    const text = (await readIfThere(join(home.pendingLandings, name)))?.toString() ?? '';
    if (!text.includes(key)) continue;
    if (name.endsWith('.open')) return null;
    ids.push(...(text.match(/\b[0-9a-f]{40}\b/g) ?? []));
  }
  return ids;
}

/** Takes the whole store out of use in one step, so that no process can find half of it. */
async function removeStore(store: Store, activity: string): Promise<boolean> {
  const trash = join(store.home.stores, TRASH_PREFIX + randomName());
  const isRemoved = await store.whileUnused(activity, async () => {
    await removeAll(join(store.home.worktrees, store.key));
    renamePathSync(store.dir, trash);
  });
  await removeAll(trash);
  return isRemoved;
}

/**
 * Deletes the objects that nothing needs, and the whole store if none is needed. The slow part, packing what stays,
 * holds nobody up. Nothing is deleted if any process has used the store meanwhile, and it then returns false.
 */
export async function collect(store: Store, pool: Pool, { needed, isThorough, signal }: Collection): Promise<boolean> {
  if (!existsSync(store.dir)) return true;
  using lock = tryPackLock(store);
  const activity = store.activity();
  if (!lock || store.isInUse || store.isOpenElsewhere()) return false;
  const [named, pending] = [await needed(), await idsInPendingLandings(store)];
  if (!named || !pending) return false;
  if (isThorough) await pool.drain();
  const leased = pool.leased();
  const roots = new Set([
    ...named,
    ...store.pinned,
    ...pending,
    ...leased.flatMap((checkout) => checkout.lease()?.tree ?? []),
  ]);
  if (isThorough && roots.size === 0 && leased.length === 0) return await removeStore(store, activity);

  // A store that this process has not opened has not been checked.
  const check = async (): Promise<void> => {
    await prepareStore(store.dir);
    await removeDamagedObjects(store.dir, false);
  };
  if (!(await store.whileUnused(activity, check))) return false;
  const before = await contentsOf(store);
  // The project's index holds on to the latest snapshot, which spares the next one from reading every file.
  const projectIndex = { root: store.dir, index: join(store.dir, 'index') };
  const indexes: Tracked[] = isThorough ? leased : [...leased, projectIndex];
  for (const on of indexes) {
    if (await hasSoundChecksum(on.index))
      for (const { id } of (await indexEntries(store, on.index)).values()) roots.add(id);
  }
  const packRoots = async (): Promise<string> => {
    const lines = await reachableFrom(store, await presentAmong(store, roots));
    return writePack(
      store,
      lines.filter((line) => !line.startsWith('?')),
      signal,
    );
  };
  // A damaged pack would fail every try, and so keep the store from ever shrinking.
  const pack = await packRoots().catch(async (error: unknown) => {
    signal.throwIfAborted();
    logSwallowed('packing a store', error);
    await store.mend({ ids: [], folders: [] });
    return packRoots();
  });

  return await store.whileUnused(activity, async () => {
    // A damaged pack is kept for its owner to salvage, but it may hold a deleted conversation's files.
    for (const name of isThorough ? ['index', 'damaged', 'tmp'] : ['tmp']) await removeAll(join(store.dir, name));
    // A killed merge leaves its two refs behind.
    for (const name of namesIn(join(store.dir, 'refs'))) await removeAll(join(store.dir, 'refs', name));
    await replaceWith(store, pack, before);
  });
}
