import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { refreshIndex } from '../snapshots/indexing';
import type { Store, Tracked } from '../store/store';

/** Node cannot clone a file on macOS, and takes several calls for each file where it can. */
const CLONE = process.platform === 'darwin' ? ['/bin/cp', '-cRpP'] : ['cp', '--reflink=always', '-a'];

async function clone(source: string, target: string, signal?: AbortSignal): Promise<void> {
  const [program = '', ...flags] = CLONE;
  await promisify(execFile)(program, [...flags, '--', source, target], { signal });
}

/** Whether the home's disk lets two files share their blocks, as APFS, btrfs, XFS and ZFS do. */
export async function canClone(store: Store): Promise<boolean> {
  if (process.platform === 'win32') return false;
  await using folder = await store.temporaryFolder();
  const source = join(folder.path, 'source');
  writeFileSync(source, '.');
  return await clone(source, join(folder.path, 'target')).then(
    () => true,
    () => false,
  );
}

/** Makes a new checkout of clones of another's files, which take no room until they change. */
export async function cloneCheckout(
  store: Store,
  source: Tracked,
  target: Tracked,
  signal?: AbortSignal,
): Promise<void> {
  mkdirSync(dirname(target.root), { recursive: true });
  await clone(source.root, target.root, signal);
  copyFileSync(source.index, target.index);
  // Git would take each clone for a changed file, and write it again.
  await refreshIndex(store, target, signal);
}
