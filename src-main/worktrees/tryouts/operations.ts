import { hash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { logSwallowed } from '../../common/diagnostics';
import { removeFolder } from '../../common/held-files';
import { within } from '../../common/within';
import type { ManagedFolder } from '../apply/landing';
import type { Checkout } from '../checkouts/checkout';
import type { Pool } from '../checkouts/pool';
import { linkDependencies } from '../copies/link-dependencies';
import { graft } from '../git/trees';
import { merge } from '../merging/merge';
import { onDisk, shown, stampOf, statOf } from '../paths';
import { scan } from '../snapshots/indexing';
import type { Store } from '../store/store';
import type { TryoutOperations, Worktree } from '../worktrees';
import { withoutToolFiles } from './left-out';
import { nextShare } from './shares';

type WithFolder = <T>(job: (folder: ManagedFolder) => Promise<T>) => Promise<T>;

export function tryoutOperations(withFolder: WithFolder, pool: Pool, store: Store): TryoutOperations {
  const checkoutOf = (id: string): Checkout | undefined => pool.leased().find((checkout) => checkout.mayBe(id));
  return {
    linkDependencies: (worktree) => linkBorrowed(store, worktree),
    borrowedBy({ id, borrowed }) {
      const checkout = checkoutOf(id);
      return borrowed.map((each, index) => {
        if (!each.isDependency || !checkout) return each;
        const writes = join(dirname(checkout.index), 'writes', String(index));
        mkdirSync(writes, { recursive: true });
        return { ...each, writes };
      });
    },
    exists: (id) => existsSync(checkoutOf(id)?.root ?? ''),
    async stampOf(id) {
      const checkout = checkoutOf(id);
      if (!checkout) return null;
      const { changed, untracked } = await scan(store, checkout, checkout.excludes);
      const files = [...changed, ...untracked].map((path) => [path, stampOf(statOf(onDisk(checkout.root, path)))]);
      return hash('sha1', JSON.stringify([stampOf(statOf(checkout.index)), files]));
    },
    // The folder never goes back to the pool, where an editor that still has it open would write into an agent's work.
    remove: (id) => pool.remove((checkout) => checkout.mayBe(id)),
    withoutToolFiles: (edited) =>
      withFolder(async (folder) => {
        const { tree, output } = await withoutToolFiles(folder.store, edited);
        return { tree, output: output.map((path) => `${shown(folder.layout, path)}/`) };
      }),
    nextShare: (edited, changes, skipped) => withFolder((folder) => nextShare(folder.store, edited, changes, skipped)),
    mergeOver: (onto, change) =>
      withFolder(async (folder) => {
        const { tree, conflicts } = await merge(folder.store, onto, change, { side: 'theirs', keepsPaths: true });
        return graft(folder.store, tree, change.result, conflicts);
      }),
  };
}

async function linkBorrowed({ home }: Store, { original, root, borrowed }: Worktree): Promise<void> {
  const paths = borrowed.flatMap(({ target, isDependency }) => (isDependency && within(root, target)) || []);
  for (const path of paths) {
    await removeFolder(join(root, path));
    // The terminal has the folder all the same, so a package that the user is just replacing need not stop the tryout.
    await linkDependencies(home.platform, { checkout: original, root }, path, paths).catch((error: unknown) =>
      logSwallowed('linking dependencies for an editor', error),
    );
  }
}
