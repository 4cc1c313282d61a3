import { join } from 'node:path';
import { repositoryFinder } from '../git/committed';
import { uncountedEdits } from '../git/differences';
import { fields, joinFields, linesOf } from '../git/git';
import { remembered } from '../git/remembered';
import { withEdits } from '../git/trees';
import { type GitPath, type Layout, toText } from '../paths';
import { EMPTY_TREE, type Shipping } from '../shipping';
import type { Store, Tracked } from '../store/store';
import type { Checkout, Lease } from './checkout';

const counts = remembered<number>(64);

interface Source {
  store: Store;
  checkout: Checkout;
  lease: Lease;
  layout: Layout;
  /** The user's folder that the checkout is a copy of. */
  original: string;
}

export function shippingOf(
  { store, checkout, lease, layout, original }: Source,
  whileOpen: <Value>(job: () => Promise<Value>) => Promise<Value>,
): Shipping {
  const ignoredIn = async (on: Tracked, excludes: string, paths: readonly GitPath[]): Promise<Set<GitPath>> => {
    const { stdout } = await store.git(['check-ignore', '-z', '--stdin'], {
      on,
      config: { 'core.excludesFile': excludes },
      input: joinFields(paths.map((path) => `./${path}`)),
      // Git stops at a name that it cannot take, and the rest then count as not ignored.
      exitCodes: [0, 1, 128],
    });
    return new Set(fields(stdout).map((path) => path.slice('./'.length)));
  };
  return {
    prefix: layout.prefix,
    ignoredGiven: [...lease.provided, ...lease.restored],
    countFiles: (tree) =>
      counts(tree, () =>
        whileOpen(
          async () => fields((await store.git(['ls-tree', '-r', '-z', '--name-only', tree])).stdout).toArray().length,
        ),
      ),
    known: (trees) =>
      whileOpen(async () => {
        const input = trees.map((tree) => `${tree}\n`).join('');
        const types = linesOf(await store.git(['cat-file', '--batch-check=%(objecttype)'], { input }));
        return trees.filter((_, at) => types[at] === 'tree');
      }),
    pack: (change, read) =>
      whileOpen(async () => {
        const edits = await uncountedEdits(store, change);
        const written = edits.filter(({ to }) => to);
        const tree = change.base === EMPTY_TREE ? change.result : await withEdits(store, EMPTY_TREE, written);
        if (written.length > 0) await store.git(['archive', tree], { config: { 'tar.umask': '022' }, read });
        return edits.filter(({ from }) => from).map(({ path }) => path);
      }),
    ignored: (paths) =>
      whileOpen(async () => {
        await checkout.requireIndex();
        const ignored = await ignoredIn({ root: layout.root, index: checkout.index }, checkout.excludes, paths);
        // A file in a submodule or a nested repository goes by that one's rules, and not by those above it.
        for (const [top, inside] of Map.groupBy(ignored, repositoryFinder(original))) {
          if (!top) continue;
          const on = { root: join(layout.root, toText(top)), index: join(store.dir, 'no-index') };
          const own = await ignoredIn(
            on,
            '',
            inside.map((path) => path.slice(top.length)),
          );
          for (const path of inside) if (!own.has(path.slice(top.length))) ignored.delete(path);
        }
        return ignored;
      }),
    withRoot: (job) => whileOpen(() => job(layout.root)),
  };
}
