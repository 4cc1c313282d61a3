import { join } from 'node:path';
import { findExtras } from '../checkouts/extras';
import { linesOf } from '../git/git';
import { readRepository } from '../git/repository';
import { graft } from '../git/trees';
import { layoutOf } from '../layout';
import { located } from '../paths';
import { copyBlobs } from '../store/copy-blobs';
import type { Store } from '../store/store';
import type { BranchStores, Tree } from '../worktrees';

async function copyTrees(from: Store, to: Store, trees: readonly Tree[]): Promise<void> {
  const all = await from.git(['rev-list', '--objects', '--no-object-names', '--stdin'], {
    input: `${trees.join('\n')}\n`,
  });
  const found = await to.git(['cat-file', '--batch-check=%(objectname)'], { input: all.stdout });
  const ids = linesOf(found).flatMap((line) => /^(\w+) missing$/.exec(line)?.[1] ?? []);
  if (ids.length > 0) await copyBlobs(to, { ids, folders: [join(from.dir, 'objects')] });
  to.noteCopiedObjects();
  for (const tree of trees) to.pin(tree);
}

export function branchStores(find: (folder: string) => { dir: string; store: Store }): BranchStores {
  return {
    ignoredIn(folder) {
      const { dir, store } = find(folder);
      return store.use(async () => {
        const layout = await layoutOf(store, dir);
        const { lent, included, secrets } = await findExtras(
          store,
          layout,
          (await readRepository(layout.root)).excludes,
        );
        return { root: layout.root, lent, included, secrets };
      });
    },
    copyTrees(fromFolder, toFolder, trees) {
      const [from, to] = [find(fromFolder).store, find(toFolder).store];
      return from.use(() => to.use(() => copyTrees(from, to, trees)));
    },
    sync: (folder) => find(folder).store.sync(),
    graft(folder, tree, donor, paths) {
      const { dir, store } = find(folder);
      return store.use(async () => {
        const layout = await layoutOf(store, dir);
        // Only the first of a path's places is the path itself. The other is where a link leads today.
        return graft(
          store,
          tree,
          donor,
          paths.flatMap((path) => located(layout, [path]).slice(0, 1)),
        );
      });
    },
  };
}
