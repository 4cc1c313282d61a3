import { uncountedEdits } from '../git/differences';
import { fields, joinFields, linesOf } from '../git/git';
import { withEdits } from '../git/trees';
import type { Layout } from '../paths';
import { EMPTY_TREE, type Shipping } from '../shipping';
import type { Store } from '../store/store';
import type { Checkout, Lease } from './checkout';

export function shippingOf(
  { store, checkout, lease, layout }: { store: Store; checkout: Checkout; lease: Lease; layout: Layout },
  whileOpen: <Value>(job: () => Promise<Value>) => Promise<Value>,
): Shipping {
  return {
    prefix: layout.prefix,
    ignoredGiven: [...lease.provided, ...lease.restored],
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
        const { stdout } = await store.git(['check-ignore', '-z', '--stdin'], {
          on: { root: layout.root, index: checkout.index },
          config: { 'core.excludesFile': checkout.excludes },
          input: joinFields(paths.map((path) => `./${path}`)),
          exitCodes: [0, 1],
        });
        return new Set(fields(stdout).map((path) => path.slice('./'.length)));
      }),
    withRoot: (job) => whileOpen(() => job(layout.root)),
  };
}
