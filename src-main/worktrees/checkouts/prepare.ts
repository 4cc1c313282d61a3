import { mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { randomName } from '../files';
import { writeRepository, type RepositoryCopy } from '../git/repository';
import { restoreRepository } from '../git/run-repository';
import { parentsOf, prober, statOf, toBytes } from '../paths';
import { restoreByProducts } from '../snapshots/by-products';
import { isBuilt } from '../snapshots/ignored-kinds';
import type { Store } from '../store/store';
import type { CheckoutOptions, Tree } from '../worktrees';
import type { Lease, Checkout } from './checkout';
import type { Extras } from './extras';
import { alignTimes } from './file-times';
import { provide } from './provide';
import type { Origin } from './worktree';

/** All that a checkout takes from the user's folder, beside its tree. */
export interface Surroundings {
  repository: RepositoryCopy;
  extras: Extras;
}

/** Gives a folder that holds a tree its `.git`, its ignored files and its times, and leases it. */
export async function prepareCheckout(
  { store, layout, latest }: Origin,
  checkout: Checkout,
  tree: Tree,
  { repository, extras }: Surroundings,
  { link, generated, history, judging }: CheckoutOptions,
): Promise<Lease> {
  const probe = prober(checkout.root);
  if (!parentsOf(toBytes(`${layout.prefix}/`)).every((folder) => probe(folder)?.isDirectory() ?? true)) {
    throw new ProblemError(
      `This work replaces the project's own folder, ${layout.prefix}, so nothing can build on it.`,
    );
  }
  mkdirSync(join(checkout.root, layout.prefix), { recursive: true });
  const copy = link ? repository : withObjectsAside(store, repository);
  // A plain folder's worktree gets a repository too, or git would look for one above it.
  await writeRepository(join(checkout.root, '.git'), copy, { filters: true });
  if (history) await restoreRepository(store, checkout.root, copy, history);
  writeFileSync(checkout.excludes, repository.excludes);
  const restored = generated ? await restoreByProducts(store, checkout, generated) : [];
  const given = await provide(layout.root, checkout.root, extras, { link, without: judging?.without ?? [] });

  // The times come after the copies, so that no copied output can be newer than a file that differs.
  writeFileSync(checkout.alignedStamp, '.');
  const everyFile = judging !== undefined || given.lent.some((lent) => isBuilt(lent) || lent.kind === 'cache');
  await alignTimes(store, { on: checkout, tree, original: layout.root, latest: await latest(), everyFile });
  writeFileSync(checkout.stamp, '.');
  const lease = {
    ...given,
    restored,
    id: `${checkout.name}-${randomName()}`,
    readable: [...copy.objects, ...given.readable],
    isKept: false,
  };
  checkout.mark(lease);
  return lease;
}

/** A sandbox shows the worktree at the path of the user's folder, so its git must find their objects by another path. */
function withObjectsAside(store: Store, repository: RepositoryCopy): RepositoryCopy {
  const [objects, ...others] = repository.objects;
  if (objects === undefined || process.platform !== 'linux') return repository;
  const aside = join(store.dir, 'project-objects');
  if (statOf(aside) && readlinkSync(aside) !== objects) rmSync(aside);
  if (!statOf(aside)) symlinkSync(objects, aside);
  const files = new Map(repository.files).set('objects/info/alternates', Buffer.from(`${aside}\n`));
  return { ...repository, files, objects: [aside, ...others] };
}
