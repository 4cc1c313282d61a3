import { existsSync } from 'node:fs';
import { abortable } from '../common/abortable';
import { batched } from '../common/batched';
import { logSwallowed } from '../common/diagnostics';
import { removeFileSync } from '../common/held-files';
import { foldedText } from '../common/path-names';
import { land, type ManagedFolder, withFiles } from './apply/landing';
import { findExtras } from './checkouts/extras';
import { Lender } from './checkouts/lender';
import type { TimedSnapshot } from './checkouts/origin';
import type { Pool } from './checkouts/pool';
import type { Surroundings } from './checkouts/prepare';
import { openCommitter } from './committing/open-committer';
import { blobAt, linesOf, replacementsOf } from './git/file-lines';
import { gone } from './git/git';
import { viewGit } from './git/git-view';
import { DETACHED, headOf } from './git/head';
import { readRepository } from './git/repository';
import { copyOut, filesOf, patchOf } from './git/trees';
import { findRoot, isTooBroad, layoutOf } from './layout';
import { requireNoTwins } from './letter-case';
import { merge } from './merging/merge';
import { unresolved, withoutSpares } from './merging/resolution';
import { reverse } from './merging/reversal';
import { treeOfSelection } from './merging/select';
import { isUnder, located, shown, toBytes } from './paths';
import { reviewReader } from './review/reader';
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
import { tryoutOperations } from './tryouts/operations';
import type { ProjectFolder, Tree } from './worktrees';

/** Checkouts share one look at the user's refs and ignored files for this long, or until the next snapshot. */
const SURROUNDINGS_MS = 5000;

export function openProject(store: Store, pool: Pool, dir: string): ProjectFolder {
  let { collections } = store;
  let opening: Promise<ManagedFolder> | undefined;
  let lender: Lender | undefined;
  let nextSnapshot: Promise<Tree> | undefined;
  let lastSnapshot: TimedSnapshot | undefined;
  let locked: readonly string[] = [];
  let seen: { at: number; surroundings: Promise<Surroundings> } | undefined;

  const open = async (): Promise<ManagedFolder> => {
    const layout = await layoutOf(store, dir);
    // A store with no `restore` of its own does the work, so that mending never waits for itself.
    store.restore = (wanted) => restoreObjects(new Store(store.home, store.key), layout.root, wanted);
    if (existsSync(lossNote(store.dir)) && existsSync(dir)) {
      // If the folder cannot be read now, whatever needs a lost object tries again, and says why.
      await store.mend({ ids: [], folders: [] }).then(
        () => removeFileSync(lossNote(store.dir)),
        (error: unknown) => logSwallowed('restoring lost objects', error),
      );
    }
    const takeSnapshot = projectSnapshotter(store, layout);
    const take: ManagedFolder['take'] = async (include) => {
      const at = Date.now();
      const { tree, held } = await takeSnapshot(include);
      lastSnapshot = { tree, at };
      locked = held.map((path) => shown(layout, path));
      await noteFirstSize(store);
      return tree;
    };
    return { store, layout, locks: store.home.locksOf(layout.root), take };
  };
  const withFolder = <T>(job: (folder: ManagedFolder) => Promise<T>): Promise<T> =>
    store.use(async () => {
      // The trees that were remembered from before a collection may be gone.
      if (collections !== store.collections) opening = lender = lastSnapshot = seen = undefined;
      ({ collections } = store);
      opening ??= open().catch((error: unknown) => {
        opening = undefined;
        throw error;
      });
      return job(await opening);
    });

  /** Callers share a snapshot that has not begun. A snapshot under way might miss an edit made just before the call. */
  const snapshot = (): Promise<Tree> => {
    const begin = (): void => {
      if (nextSnapshot === shared) nextSnapshot = undefined;
      seen = undefined;
    };
    const shared: Promise<Tree> =
      nextSnapshot ??
      withFolder((folder) =>
        withFiles(folder, () => {
          begin();
          return folder.take([]);
        }),
      ).finally(begin);
    nextSnapshot = shared;
    return shared;
  };
  const look = async ({ layout }: ManagedFolder): Promise<Surroundings> => {
    if (!existsSync(dir)) throw gone(dir);
    // What is ignored is told by what the project's index lacks.
    await dropIfDamaged(projectIndex(store, layout));
    if (!existsSync(projectIndex(store, layout).index)) await snapshot();
    const repository = await readRepository(layout.root);
    return { repository, extras: await findExtras(store, layout, repository.excludes) };
  };
  const surroundingsOf = (folder: ManagedFolder): Promise<Surroundings> => {
    if (!seen || performance.now() - seen.at > SURROUNDINGS_MS) {
      const surroundings = store
        .use(() => look(folder))
        .catch((error: unknown) => {
          seen = undefined;
          throw error;
        });
      seen = { at: performance.now(), surroundings };
    }
    return seen.surroundings;
  };
  const latest = async (): Promise<TimedSnapshot> => lastSnapshot ?? { at: Date.now(), tree: await snapshot() };
  const lenderOf = (folder: ManagedFolder): Lender =>
    (lender ??= new Lender({ store, pool, layout: folder.layout, snapshot, latest }, () => surroundingsOf(folder)));
  let finding: Promise<string> | undefined;
  // A repository that git cannot read has no branch to show or to compare. Its snapshot says what is wrong.
  const head = (): Promise<string | undefined> =>
    (finding ??= findRoot(store.home, dir)).then(headOf).catch((error: unknown) => {
      logSwallowed('reading the branch', error);
      return (finding = undefined);
    });
  const includeOffers = batched(() =>
    withFolder(async ({ layout }) => {
      if (isTooBroad(dir)) return [];
      const secrets = await findSecrets(store, layout);
      return secrets.map((path) => shown(layout, toBytes(path))).filter((path) => !path.startsWith('../'));
    }).catch((error: unknown): string[] => {
      logSwallowed('looking for ignored secrets', error);
      return [];
    }),
  );

  return {
    dir,
    platform: store.home.platform,
    snapshot({ include = [], signal } = {}) {
      if (include.length === 0) return abortable(snapshot(), signal);
      return withFolder((folder) => withFiles(folder, () => folder.take(located(folder.layout, include)), signal));
    },
    land: (change, options) => withFolder((folder) => land(folder, [change], options)),
    landTogether: (changes, options) => withFolder((folder) => land(folder, changes, options)),
    select: (change, files) => withFolder((folder) => treeOfSelection(folder, change, files)),
    previewReversal: (onto, reversal) => withFolder((folder) => reverse(folder, onto, reversal)),
    copyOut: (tree, paths, folder) => withFolder(({ layout }) => copyOut(store, tree, located(layout, paths), folder)),
    async beforeCommand(named, signal) {
      const after = await withFolder((folder) => beforeCommand(folder, named, () => locked, signal));
      return () => withFolder(after);
    },
    git: (args, signal) => withFolder(({ layout }) => viewGit({ store, layout, original: layout.root }, args, signal)),
    checkout: (tree, options) =>
      withFolder(async (folder) => {
        await requireNoTwins(store, folder.layout.root, store.pin(tree));
        return lenderOf(folder).checkout(tree, options);
      }),
    requireFits: () => withFolder(({ layout }) => requireFits(store, layout)),
    hasWarmWorktree: (kind) => pool.hasWarm(kind?.overlay ?? false),
    // Whatever is wrong is reported to the first caller that needs the project.
    async warm(count, kind) {
      if (isTooBroad(dir)) return;
      const fill = (tree: Tree): Promise<void> => (kind?.overlay ? pool.bases.warm(tree) : pool.warm(tree, count));
      await withFolder(() => snapshot().then(fill)).catch((error: unknown) => logSwallowed('warming the pool', error));
    },
    reclaim: (id, tree) => withFolder((folder) => lenderOf(folder).reclaim(id, tree)),
    leased: () => pool.leased().flatMap((checkout) => checkout.lease()?.id ?? []),
    merge: (onto, change, options) =>
      withFolder(async ({ layout }) => {
        const { tree, conflicts } = await merge(store, onto, change, {
          keepsPaths: !options?.asLanding,
          side: options?.side,
        });
        return { tree, conflicts: conflicts.map((path) => shown(layout, path)) };
      }),
    blobAt: (tree, path) => withFolder(({ layout }) => blobAt(store, layout, tree, path)),
    linesOf: (blob) => withFolder(() => linesOf(store, blob)),
    replacements: (older, newer) => withFolder(() => replacementsOf(store, older, newer)),
    record: (paths) =>
      withFolder(async ({ layout }) => {
        const tree = await recordFiles(store, layout, located(layout, paths));
        // The files are about to be written over.
        await store.sync();
        return tree;
      }),
    files: (change) => withFolder(({ layout }) => filesOf(store, layout, change)),
    diff: (change, path) => withFolder(({ layout }) => patchOf(store, layout, change, path)),
    review: reviewReader(withFolder),
    tryouts: tryoutOperations(withFolder, pool, store),
    commits: openCommitter(withFolder),
    unresolved: (rework, tree, paths, hasFinished = false) =>
      withFolder(({ layout }) => unresolved(store, layout, rework, tree, paths, hasFinished)),
    withoutSpares: (resolved) => withFolder(() => withoutSpares(store, resolved)),
    branch: () => head().then((name) => (name === undefined || name === DETACHED ? null : name)),
    head,
    locked: () => locked,
    includeOffers,
    async withholds(path) {
      // Most files are cleared by their name or content, and only the rest wait for the folder to be listed.
      if (!(await mayBeSecret(dir, path))) return false;
      return isUnder(foldedText(path), new Set((await includeOffers()).map(foldedText)));
    },
    async include(paths) {
      await addIncludes(dir, paths);
      seen = undefined;
    },
  };
}
