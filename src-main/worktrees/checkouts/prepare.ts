import { mkdirSync, readlinkSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { removeFileSync } from '../../common/held-files';
import { randomName } from '../files';
import { adoptFileStats } from '../git/file-stats';
import { withRelativeObjects, writeRepository, type RepositoryCopy } from '../git/repository';
import { restoreRepository } from '../git/run-repository';
import { finderIn, type Ground } from '../overlays/layers';
import { parentsOf, statOf, toBytes } from '../paths';
import { restoreByProducts } from '../snapshots/by-products';
import { isBuilt } from '../snapshots/ignored-kinds';
import type { Store } from '../store/store';
import type { CheckoutOptions, Tree } from '../worktrees';
import type { Lease, Checkout } from './checkout';
import type { Extras } from './extras';
import { alignTimes } from './file-times';
import type { Origin } from './origin';
import { provide } from './provide';

/** All that a checkout takes from the user's folder, beside its tree. */
export interface Surroundings {
  repository: RepositoryCopy;
  extras: Extras;
}

/** What a folder has been given. The worktrees that share the folder as a layer share this too. */
export interface Furnished {
  root: string;
  given: Omit<Lease, 'id' | 'isKept'>;
  /** When the last copy had been made, in milliseconds since 1970. */
  at: number;
}

/** Gives a whole checkout of a tree its `.git`, its ignored files and its times, and leases it. */
export async function prepareCheckout(
  origin: Origin,
  checkout: Checkout,
  tree: Tree,
  surroundings: Surroundings,
  options: CheckoutOptions,
): Promise<Lease> {
  const ground = { root: checkout.root, beneath: [] };
  const furnished = await furnish(origin, ground, { tree, lowest: { checkout, tree } }, surroundings, options);
  return leaseOut(checkout, furnished, surroundings);
}

/** Adds `.git` and the ignored files to a tree's files, and sets their times. `lowest` is the checkout in the ground. */
export async function furnish(
  origin: Origin,
  ground: Ground,
  { tree, lowest }: { tree: Tree; lowest: { checkout: Checkout; tree: Tree } },
  { repository, extras }: Surroundings,
  options: CheckoutOptions,
): Promise<Furnished> {
  const { link, generated, history, judging } = options;
  const { store, layout } = origin;
  const { root } = ground;
  const layers = [root, ...ground.beneath];
  const find = finderIn(layers);
  if (!parentsOf(toBytes(`${layout.prefix}/`)).every((folder) => find(folder)?.stats.isDirectory() ?? true)) {
    throw new ProblemError(
      `This work replaces the project's own folder, ${layout.prefix}, so nothing can build on it.`,
    );
  }
  mkdirSync(join(root, layout.prefix), { recursive: true });
  const reachable = store.home.platform === 'win32' ? withRelativeObjects(repository, join(root, '.git')) : repository;
  const copy = link ? reachable : withObjectsAside(store, reachable);
  // A plain folder's worktree gets a repository too, or git would look for one above it.
  await writeRepository(join(root, '.git'), copy, { filters: true });
  if (history) await restoreRepository(store, root, copy, history);
  const restored = generated ? await restoreByProducts(store, ground, generated) : [];
  const given = await provide(origin, ground, extras, options);

  // The times come after the copies, so that no copied output can be newer than a file that differs.
  const at = Date.now();
  const everyFile = judging !== undefined || given.lent.some((lent) => isBuilt(lent) || lent.kind === 'cache');
  await lowest.checkout.oneAtATime(() => alignTimes(origin, { on: lowest.checkout, layers, tree, everyFile }));
  if (!history) await adoptFileStats(store, join(root, '.git'), copy, lowest);
  return {
    root,
    given: { ...given, restored, readable: [...copy.objects, ...given.readable] },
    at,
  };
}

/** Hands a checkout to a run, with what was furnished in it or in a layer beneath it. */
export function leaseOut(checkout: Checkout, { root, given, at }: Furnished, { repository }: Surroundings): Lease {
  const borrowed = given.borrowed.map((each) => ({
    ...each,
    target: join(checkout.root, relative(root, each.target)),
  }));
  for (const { target } of borrowed) mkdirSync(target, { recursive: true });
  writeFileSync(checkout.excludes, repository.excludes);
  writeFileSync(checkout.alignedStamp, '.');
  utimesSync(checkout.alignedStamp, at / 1000, at / 1000);
  writeFileSync(checkout.stamp, '.');
  const lease = { ...given, borrowed, id: `${checkout.name}-${randomName()}`, isKept: false };
  checkout.mark(lease);
  return lease;
}

/** A sandbox shows the worktree at the path of the user's folder, so its git must find their objects by another path. */
function withObjectsAside(store: Store, repository: RepositoryCopy): RepositoryCopy {
  const [objects, ...others] = repository.objects;
  if (objects === undefined || store.home.platform !== 'linux') return repository;
  const aside = join(store.dir, 'project-objects');
  if (statOf(aside) && readlinkSync(aside) !== objects) removeFileSync(aside);
  if (!statOf(aside)) symlinkSync(objects, aside);
  const files = new Map(repository.files).set('objects/info/alternates', Buffer.from(`${aside}\n`));
  return { ...repository, files, objects: [aside, ...others] };
}
