import { copyFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { canClone, cloneFolder } from '../../common/clone-folder';
import { removeAll } from '../files';
import { refreshIndex } from '../snapshots/indexing';
import type { Store, Tracked } from '../store/store';

/** Whether the home's disk lets two files share their blocks. */
export async function canCloneCheckouts(store: Store): Promise<boolean> {
  await using folder = await store.temporaryFolder();
  return await canClone(store.home.platform, folder.path);
}

/** Makes a new checkout of clones of another's files, which take no room until they change. Failing that it stays empty. */
export async function cloneCheckout(
  store: Store,
  source: Tracked,
  target: Tracked,
  signal?: AbortSignal,
): Promise<void> {
  mkdirSync(dirname(target.root), { recursive: true });
  if (!(await cloneFolder(store.home.platform, source.root, target.root, signal))) return removeAll(target.root);
  copyFileSync(source.index, target.index);
  // Git would take each clone for a changed file, and write it again.
  await refreshIndex(store, target, signal);
}
