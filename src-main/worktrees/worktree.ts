import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../src-shared/problem';
import type { Change } from '../../src-shared/runs';
import { settle } from './apply';
import { captureFiles } from './capture';
import type { Extras } from './extras';
import { randomName } from './files';
import { viewGit } from './git-view';
import { land, reversed, withFiles, type Site } from './landing';
import { Mutex } from './pacing';
import { located, parentsOf, prober, shown, toBytes, type GitPath, type Place } from './paths';
import type { Pool } from './pool';
import { provide } from './provide';
import { writeRepository, type RepositoryCopy } from './repository';
import type { Lease, Slot } from './slot';
import { keepStarters } from './starter';
import type { Store } from './store';
import { editsOf } from './trees';
import type { LandOptions, LandOutcome, Tree, Worktree } from './worktrees';

/** The project that a worktree is a copy of. */
export interface Origin {
  store: Store;
  pool: Pool;
  place: Place;
  snapshot: () => Promise<Tree>;
}

/** All that a checkout takes from the user's folder, beside its tree. */
export interface Surroundings {
  repository: RepositoryCopy;
  extras: Extras;
}

/** Gives a folder that holds a tree its `.git` and its ignored files, and leases it. */
export async function furnish(
  { place }: Origin,
  slot: Slot,
  { repository, extras }: Surroundings,
  link: boolean,
): Promise<Lease> {
  const probe = prober(slot.root);
  if (!parentsOf(toBytes(`${place.prefix}/`)).every((folder) => probe(folder)?.isDirectory() ?? true)) {
    throw new ProblemError(`This work replaces the project's own folder, ${place.prefix}, so nothing can build on it.`);
  }
  mkdirSync(join(slot.root, place.prefix), { recursive: true });
  // A plain folder's worktree gets a repository too, or git would look for one above it.
  await writeRepository(join(slot.root, '.git'), repository, { filters: true });
  writeFileSync(slot.excludes, repository.excludes);
  const given = await provide(place.root, slot.root, extras, link);
  const lease = {
    ...given,
    id: `${slot.name}-${randomName()}`,
    readable: [...repository.objects, ...given.readable],
    isKept: false,
  };
  slot.mark(lease);
  return lease;
}

/** `checkedOut` is the tree in the slot's index, when that is known. */
export function openWorktree(origin: Origin, slot: Slot, lease: Lease, checkedOut?: Tree): Worktree {
  const { store, pool } = origin;
  const place = { root: slot.root, prefix: origin.place.prefix, dir: join(slot.root, origin.place.prefix) };
  const provided = new Set(lease.provided);
  let known = checkedOut;
  let isKept = lease.isKept;
  let isDisposed = false;
  let isLeft = false;
  const starters = keepStarters();

  /** Captured without being indexed. They stay part of the work, even if the run then ignores them. */
  const unindexed: GitPath[] = [];

  const read = async (
    include: readonly GitPath[],
    maySkipIndex = false,
  ): Promise<{ tree: Tree; ignored: GitPath[] }> => {
    const before = known;
    known = undefined;
    rmSync(`${slot.index}.lock`, { force: true });
    const wanted = [...include, ...unindexed];
    const { wasUpdated, small, ignored } = await captureFiles(
      store,
      slot,
      provided,
      wanted,
      maySkipIndex ? before : undefined,
    );
    unindexed.push(...(small?.added ?? []));
    known = before && !wasUpdated ? before : await store.writeTree(slot);
    return { tree: small?.tree ?? known, ignored };
  };
  // One process holds a worktree, so its locks need no files.
  const locks = { queue: new Mutex(), files: new Mutex() };
  const site: Site = { store, place, locks, take: async (include) => (await read(include)).tree };
  const running = new Set<Promise<unknown>>();
  const whileOpen = <T>(job: () => Promise<T>): Promise<T> => {
    if (isDisposed) return Promise.reject(new ProblemError('That worktree is closed: its run has ended.'));
    const work = store.use(job).finally(() => running.delete(work));
    running.add(work);
    return work;
  };
  const snapshot = (include: readonly string[] = [], signal?: AbortSignal): Promise<Tree> =>
    withFiles(site, () => site.take(located(place, include)), signal);
  /** Ignored files that landed here are part of this run's work, so its next capture must take them in. */
  const arrived: string[] = [];
  const receive = async (changes: readonly Change[], options: LandOptions): Promise<LandOutcome> => {
    const outcome = await land(site, changes, options);
    if (outcome.kind !== 'landed') return outcome;
    for (const path of outcome.paths) arrived.push(path);
    // Indexing them now keeps them across a crash. If it fails, the landing stands all the same.
    await snapshot(arrived).catch(() => {});
    return outcome;
  };
  const differences = async (): Promise<GitPath[]> =>
    (await editsOf(store, { base: await origin.snapshot(), result: await snapshot() })).map(({ path }) => path);

  return {
    id: lease.id,
    dir: place.dir,
    root: place.root,
    original: origin.place.root,
    borrowed: lease.borrowed,
    readable: lease.readable,
    snapshot: (options) => whileOpen(() => snapshot(options?.include, options?.signal)),
    land: (change, options) => whileOpen(() => receive([change], options)),
    landTogether: (changes, options) => whileOpen(() => receive(changes, options)),
    undo: (changes, options) => whileOpen(() => receive(reversed(changes), options)),
    git: (args, signal) =>
      whileOpen(() => viewGit({ store, place, original: origin.place.root, differences }, args, signal)),
    async capture(written) {
      isKept = true;
      const include = located(place, [...written, ...arrived]);
      // Unlike a landing, this needs only the root: the run may have deleted its own sub-folder.
      const settled = (): ReturnType<typeof read> => settle(store.home, place.root).then(() => read(include, true));
      const { tree, ignored } = await whileOpen(() => locks.files.run(settled));
      isKept = false;
      return {
        tree,
        ignored: ignored.map((path) => shown(place, path).replace(/\/?$/, path.endsWith('/') ? '/' : '')),
      };
    },
    leave: () => void (isLeft = true),
    async [Symbol.asyncDispose]() {
      if (isDisposed) return;
      isDisposed = true;
      starters[Symbol.dispose]();
      await Promise.allSettled(running);
      if (isLeft) return pool.release(slot);
      if (!isKept) return pool.giveBack(slot);
      try {
        slot.mark({ ...lease, isKept });
      } finally {
        pool.release(slot);
      }
    },
  };
}
