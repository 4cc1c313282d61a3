import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { ProblemError } from '../../../src-shared/problem';
import { removeFileSync } from '../../common/held-files';
import { toBytes } from '../paths';
import { hasSoundChecksum } from '../store/object-files';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import type { Lease, Checkout } from './checkout';
import type { Surroundings } from './prepare';

interface Known {
  id: string;
  /** The tree that the run began with, according to the log. */
  tree: Tree | undefined;
  surroundings: () => Promise<Surroundings>;
}

/** Rebuilds whatever a loss of power has spoiled of a leased checkout's state. The run's files are not touched. */
export async function repairLease(store: Store, checkout: Checkout, found: Lease, known: Known): Promise<Lease> {
  let lease = found;
  if (lease.isUnreadable) {
    const { lent, included, secrets } = (await known.surroundings()).extras;
    const dependencies = lent.filter(({ kind }) => kind === 'dependency').map(({ path }) => path);
    lease = {
      ...found,
      id: known.id,
      isUnreadable: false,
      provided: [...dependencies, ...included].map(toBytes),
      lent: lent.map(({ path, kind }) => ({ path, kind })),
      missing: secrets,
    };
    checkout.mark(lease);
  }
  const rules = existsSync(checkout.excludes) ? readFileSync(checkout.excludes) : Buffer.alloc(0);
  if (rules.length === 0 || rules.includes(0))
    writeFileSync(checkout.excludes, (await known.surroundings()).repository.excludes);
  const tree = lease.tree ?? known.tree;
  if (!(await hasSoundChecksum(checkout.index))) {
    if (!tree) throw new ProblemError(`${checkout.index} is damaged. Copy what you need from ${checkout.root}.`);
    for (const file of [checkout.index, `${checkout.index}.lock`]) removeFileSync(file);
    await store.git(['read-tree', tree], { on: checkout });
  }
  return { ...lease, tree };
}
