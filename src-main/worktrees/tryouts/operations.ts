import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { logSwallowed } from '../../common/diagnostics';
import { within } from '../../common/within';
import type { ManagedFolder } from '../apply/landing';
import type { Checkout } from '../checkouts/checkout';
import { linkDependencies } from '../checkouts/links';
import type { Pool } from '../checkouts/pool';
import { graft } from '../git/trees';
import { merge } from '../merging/merge';
import { shown } from '../paths';
import type { TryoutOperations, Worktree } from '../worktrees';
import { withoutToolFiles } from './left-out';
import { nextShare } from './shares';

type WithFolder = <T>(job: (folder: ManagedFolder) => Promise<T>) => Promise<T>;

export function tryoutOperations(withFolder: WithFolder, pool: Pool): TryoutOperations {
  const checkoutOf = (id: string): Checkout | undefined => pool.leased().find((checkout) => checkout.mayBe(id));
  return {
    linkDependencies: linkBorrowed,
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
    // The folder never goes back to the pool, where an editor that still has it open would write into an agent's work.
    remove: (id) => pool.remove((checkout) => checkout.mayBe(id)),
    withoutToolFiles: (edited) =>
      withFolder(async ({ store, layout }) => {
        const { tree, output } = await withoutToolFiles(store, edited);
        return { tree, output: output.map((path) => `${shown(layout, path)}/`) };
      }),
    nextShare: (edited, changes, skipped) => withFolder(({ store }) => nextShare(store, edited, changes, skipped)),
    mergeOver: (onto, change) =>
      withFolder(async ({ store }) => {
        const { tree, conflicts } = await merge(store, onto, change, { side: 'theirs', keepsPaths: true });
        return graft(store, tree, change.result, conflicts);
      }),
  };
}

async function linkBorrowed({ original, root, borrowed }: Worktree): Promise<void> {
  const paths = borrowed.flatMap(({ target, isDependency }) => (isDependency && within(root, target)) || []);
  for (const path of paths) {
    rmSync(join(root, path), { recursive: true });
    // The terminal has the folder all the same, so a package that the user is just replacing need not stop the tryout.
    await linkDependencies(original, root, path, paths).catch((error: unknown) =>
      logSwallowed('linking dependencies for an editor', error),
    );
  }
}
