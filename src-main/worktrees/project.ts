import { existsSync, rmSync } from 'node:fs';
import { abortable } from '../common/abortable';
import { batched } from '../common/batched';
import { logSwallowed } from '../common/diagnostics';
import { land, withFiles, type Site } from './apply/landing';
import { findExtras } from './checkouts/extras';
import type { Sighting } from './checkouts/file-times';
import type { Pool } from './checkouts/pool';
import { furnish, type Surroundings } from './checkouts/prepare';
import { repairLease } from './checkouts/reclaim';
import { openWorktree, type Origin } from './checkouts/worktree';
import { gone } from './git/git';
import { viewGit } from './git/git-view';
import { DETACHED, headOf } from './git/head';
import { readRepository } from './git/repository';
import { copyOut, filesOf, patchOf } from './git/trees';
import { merge } from './merging/merge';
import { unresolved, withoutSpares } from './merging/resolution';
import { reverse } from './merging/reversal';
import { isUnder, located, shown, toBytes } from './paths';
import { findRoot, isTooBroad, placeOf } from './place';
import { beforeCommand } from './snapshots/command-change';
import { addIncludes } from './snapshots/includes';
import { dropIfDamaged } from './snapshots/indexing';
import { projectIndex, projectSnapshotter, recordFiles } from './snapshots/project-snapshot';
import { mayBeSecret } from './snapshots/secrets';
import { findSecrets, requireFits } from './snapshots/survey';
import { noteFirstSize } from './store/packing';
import { restoreObjects } from './store/restore-objects';
import { Store } from './store/store';
import { lossNote } from './store/store-checks';
import type { Project, Tree } from './worktrees';

/** Checkouts share one look at the user's refs and ignored files for this long, or until the next snapshot. */
const SURROUNDINGS_MS = 5000;

export function openProject(store: Store, pool: Pool, dir: string): Project {
  let { collections } = store;
  let opening: Promise<Site> | undefined;
  let nextSnapshot: Promise<Tree> | undefined;
  let sighting: Sighting | undefined;
  let seen: { at: number; surroundings: Promise<Surroundings> } | undefined;

  const open = async (): Promise<Site> => {
    const place = await placeOf(store, dir);
    // A store with no `restore` of its own does the work, so that mending never waits for itself.
    store.restore = (wanted) => restoreObjects(new Store(store.home, store.key), place.root, wanted);
    if (existsSync(lossNote(store.dir)) && existsSync(dir)) {
      // If the folder cannot be read now, whatever needs a lost object tries again, and says why.
      await store.mend({ ids: [], folders: [] }).then(
        () => rmSync(lossNote(store.dir), { force: true }),
        (error: unknown) => logSwallowed('restoring lost objects', error),
      );
    }
    const takeSnapshot = projectSnapshotter(store, place);
    const take: Site['take'] = async (include) => {
      const at = Date.now();
      sighting = { tree: await takeSnapshot(include), at };
      const { tree } = sighting;
      await noteFirstSize(store);
      return tree;
    };
    return { store, place, locks: store.home.locksOf(place.root), take };
  };
  const atSite = <T>(job: (site: Site) => Promise<T>): Promise<T> =>
    store.use(async () => {
      // The trees that were remembered from before a collection may be gone.
      if (collections !== store.collections) opening = sighting = seen = undefined;
      ({ collections } = store);
      opening ??= open().catch((error: unknown) => {
        opening = undefined;
        throw error;
      });
      return job(await opening);
    });

  /** Callers share a snapshot that has not begun. One that has might miss an edit made just before the call. */
  const snapshot = (): Promise<Tree> => {
    const begin = (): void => {
      if (nextSnapshot === shared) nextSnapshot = undefined;
      seen = undefined;
    };
    const shared: Promise<Tree> =
      nextSnapshot ??
      atSite((site) =>
        withFiles(site, () => {
          begin();
          return site.take([]);
        }),
      ).finally(begin);
    nextSnapshot = shared;
    return shared;
  };
  const look = async ({ place }: Site): Promise<Surroundings> => {
    if (!existsSync(dir)) throw gone(dir);
    // What is ignored is told by what the project's index lacks.
    await dropIfDamaged(projectIndex(store, place));
    if (!existsSync(projectIndex(store, place).index)) await snapshot();
    const repository = await readRepository(place.root);
    return { repository, extras: await findExtras(store, place, repository.excludes) };
  };
  const surroundingsOf = (site: Site): Promise<Surroundings> => {
    if (!seen || performance.now() - seen.at > SURROUNDINGS_MS) {
      const surroundings = look(site).catch((error: unknown) => {
        seen = undefined;
        throw error;
      });
      seen = { at: performance.now(), surroundings };
    }
    return seen.surroundings;
  };
  const latest = async (): Promise<Sighting> => sighting ?? { at: Date.now(), tree: await snapshot() };
  const originOf = ({ place }: Site): Origin => ({ store, pool, place, snapshot, latest });
  let finding: Promise<string> | undefined;
  // A repository that git cannot read has no branch to show or to compare. Its snapshot says what is wrong.
  const head = (): Promise<string | undefined> =>
    (finding ??= findRoot(store.home, dir)).then(headOf).catch((error: unknown) => {
      logSwallowed('reading the branch', error);
      return (finding = undefined);
    });
  const includeOffers = batched(() =>
    atSite(async ({ place }) => {
      if (isTooBroad(dir)) return [];
      const secrets = await findSecrets(store, place);
      return secrets.map((path) => shown(place, toBytes(path))).filter((path) => !path.startsWith('../'));
    }).catch((error: unknown): string[] => {
      logSwallowed('looking for ignored secrets', error);
      return [];
    }),
  );

  return {
    dir,
    snapshot({ include = [], signal } = {}) {
      if (include.length === 0) return abortable(snapshot(), signal);
      return atSite((site) => withFiles(site, () => site.take(located(site.place, include)), signal));
    },
    land: (change, options) => atSite((site) => land(site, [change], options)),
    landTogether: (changes, options) => atSite((site) => land(site, changes, options)),
    rehearse: (onto, reversal) => atSite((site) => reverse(site, onto, reversal)),
    copyOut: (tree, paths, folder) => atSite(({ place }) => copyOut(store, tree, located(place, paths), folder)),
    async beforeCommand(named, signal) {
      const after = await atSite((site) => beforeCommand(site, named, signal));
      return () => atSite(after);
    },
    git: (args, signal) => atSite(({ place }) => viewGit({ store, place, original: place.root }, args, signal)),
    checkout: (tree, options) =>
      atSite(async (site) => {
        const { signal } = options;
        const surroundings = await abortable(surroundingsOf(site), signal);
        const slot = await pool.take(store.pin(tree), signal);
        try {
          const lease = await furnish(originOf(site), slot, tree, surroundings, options);
          signal?.throwIfAborted();
          return openWorktree(originOf(site), slot, lease, tree, surroundings.repository.head);
        } catch (error) {
          pool.giveBack(slot);
          throw error;
        }
      }),
    requireFits: () => atSite(({ place }) => requireFits(store, place)),
    hasWarmWorktree: () => pool.hasWarm(),
    // Whatever is wrong is reported to the first caller that needs the project.
    async warm(count) {
      if (isTooBroad(dir)) return;
      await atSite(async () => pool.warm(await snapshot(), count)).catch((error: unknown) =>
        logSwallowed('warming the pool', error),
      );
    },
    reclaim: (id, tree) =>
      atSite(async (site) => {
        const slot = pool.reclaim(id);
        const lease = slot?.lease();
        if (slot && lease && existsSync(slot.root)) {
          try {
            const repaired = await repairLease(store, slot, lease, {
              id,
              tree,
              surroundings: () => surroundingsOf(site),
            });
            return openWorktree(originOf(site), slot, repaired);
          } catch (error) {
            pool.release(slot);
            throw error;
          }
        }
        if (slot) pool.giveBack(slot);
        return null;
      }),
    leased: () => pool.leased().flatMap((slot) => slot.lease()?.id ?? []),
    merge: (onto, change, options) =>
      atSite(async ({ place }) => {
        const { tree, conflicts } = await merge(store, onto, change, { keepsPaths: !options?.asLanding });
        return { tree, conflicts: conflicts.map((path) => shown(place, path)) };
      }),
    record: (paths) =>
      atSite(async ({ place }) => {
        const tree = await recordFiles(store, place, located(place, paths));
        // The files are about to be written over.
        await store.sync();
        return tree;
      }),
    files: (change) => atSite(({ place }) => filesOf(store, place, change)),
    diff: (change, path) => atSite(({ place }) => patchOf(store, place, change, path)),
    unresolved: (rework, tree, paths, hasFinished = false) =>
      atSite(({ place }) => unresolved(store, place, rework, tree, paths, hasFinished)),
    withoutSpares: (resolved) => atSite(() => withoutSpares(store, resolved)),
    branch: () => head().then((name) => (name === undefined || name === DETACHED ? null : name)),
    head,
    includeOffers,
    async withholds(path) {
      // Most files are cleared by a glance, and only the rest wait for the folder to be listed.
      if (!(await mayBeSecret(dir, path))) return false;
      return isUnder(path, new Set(await includeOffers()));
    },
    async include(paths) {
      await addIncludes(dir, paths);
      seen = undefined;
    },
  };
}
