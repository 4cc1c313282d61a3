import { cpSync, existsSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { renamePathSync } from '../../common/held-files';
import { realPath } from '../../common/real-path';
import { within } from '../../common/within';
import { writeWhole } from '../../common/write-whole';
import { namesIn } from '../files';
import { layerFolders } from '../overlays/layers';
import { statOf } from '../paths';
import type { Store } from '../store/store';
import { type Lease, Checkout } from './checkout';

/** A project's store, and the top of its repository. */
interface End {
  store: Store;
  root: string;
}

/** Hands the worktrees that hold a run's work to the store of a project's new place. It can be repeated after a crash. */
export async function moveLeasedCheckouts(from: End, to: End): Promise<void> {
  for (const name of namesIn(join(from.store.dir, 'slots'))) {
    const [source, target] = [new Checkout(from.store, name), new Checkout(to.store, name)];
    const lease = source.lease();
    // One that is locked has been given back by its run, and waits for its wipe.
    if (!lease || !source.tryLock()) continue;
    try {
      if (!target.tryLock()) throw new ProblemError('Another Muster process is moving this project. Try again.');
      moveCheckout({ ...from, checkout: source }, { ...to, checkout: target }, lease);
      await source.destroy();
    } finally {
      source.unlock();
      target.unlock();
    }
  }
}

function moveCheckout(from: End & { checkout: Checkout }, to: End & { checkout: Checkout }, lease: Lease): void {
  const places = [
    [from.checkout.root, to.checkout.root],
    [from.store.dir, to.store.dir],
    [from.root, to.root],
  ] as const;
  const moved = (path: string): string =>
    places.flatMap(([old, now]) => {
      const way = path ? within(old, path) : null;
      return way === null ? [] : join(now, way);
    })[0] ?? path;

  for (const file of ['index', 'excludes', 'stamp', 'alignedStamp'] as const)
    if (existsSync(from.checkout[file])) cpSync(from.checkout[file], to.checkout[file], { preserveTimestamps: true });
  // In a sandbox, git finds the user's objects through a link in the store.
  for (const path of lease.readable) {
    if (within(from.store.dir, path) && statOf(path)?.isSymbolicLink() && !statOf(moved(path)))
      symlinkSync(moved(readlinkSync(path)), moved(path));
  }
  const borrowed = lease.borrowed.map((each) => ({ ...each, source: moved(each.source), target: moved(each.target) }));
  to.checkout.mark({ ...lease, borrowed, readable: lease.readable.map(moved) });
  mkdirSync(dirname(to.checkout.root), { recursive: true });
  if (existsSync(from.checkout.root)) renamePathSync(from.checkout.root, to.checkout.root);
  const { layer } = from.checkout;
  const given = layer && { from: layerFolders(from.store, layer).given, to: layerFolders(to.store, layer).given };
  // Other overlays may share the layer, and one of them may have taken it along already.
  if (given && existsSync(given.from))
    cpSync(given.from, given.to, { recursive: true, force: false, verbatimSymlinks: true, preserveTimestamps: true });

  for (const root of [to.checkout.root, ...(given ? [given.to] : [])]) {
    // The run may have put a link on the way to this file, and nothing is written through one.
    const alternates = join(root, '.git', 'objects', 'info', 'alternates');
    if (statOf(alternates)?.isFile() && realPath(alternates) === alternates)
      writeWhole(alternates, readFileSync(alternates, 'utf8').split('\n').map(moved).join('\n'), { fsync: false });
  }
}
