import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { logSwallowed } from '../../common/diagnostics';
import { removeFileSync } from '../../common/held-files';
import { settle } from '../apply/apply';
import { land, type ManagedFolder, withFiles } from '../apply/landing';
import { Spares } from '../copies/spares';
import { FolderLock } from '../folder-lock';
import { viewGit } from '../git/git-view';
import { describeRepository } from '../git/left-work';
import { hasHistory, saveRepository } from '../git/run-repository';
import { keepStarters } from '../git/starter';
import { editsOf } from '../git/trees';
import { takenBack } from '../merging/taken-back';
import { Mount, syncInUpper } from '../overlays/mount';
import type { Stack } from '../overlays/overlays';
import { scanOverlay } from '../overlays/scan';
import { type GitPath, isUnder, located, onDisk, shown, statOf, toBytes } from '../paths';
import { saveByProducts } from '../snapshots/by-products';
import { type Captured, captureFiles, scanThroughRepositories, type UsersFiles } from '../snapshots/capture';
import { isBuilt } from '../snapshots/ignored-kinds';
import { scan, type Scan } from '../snapshots/indexing';
import { offerCopies, peek } from '../snapshots/peek';
import type { Capture, LandOptions, LandOutcome, Mounter, Step, Tree, Worktree } from '../worktrees';
import type { Checkout, Lease } from './checkout';
import { alignTimes, changedSince } from './file-times';
import type { Origin } from './origin';
import { shippingOf } from './ship';
import { doubtfulOutput } from './stale-output';

/** What is known of a checkout as it is opened. */
interface Opening {
  checkout: Checkout;
  lease: Lease;
  /** The layers beneath the checkout, if it is an overlay. */
  stack?: Stack | undefined;
  /** The tree in the checkout's index. */
  checkedOut?: Tree;
  /** The user's commit. */
  head?: string | undefined;
}

export function openWorktree(origin: Origin, { checkout, lease, stack, checkedOut, head }: Opening): Worktree {
  const { store, pool } = origin;
  const { prefix } = origin.layout;
  const layout = { root: checkout.view, prefix, dir: join(checkout.view, prefix) };
  const original = origin.layout.root;
  const users = usersFiles(original, lease);
  let known = checkedOut;
  let isKept = lease.isKept;
  let isDisposed = false;
  let isLeft = false;
  let mounter: Mounter | undefined;
  let mount: Mount | undefined;
  const starters = keepStarters();
  const source = { store, checkout, original };
  /** `indexed` is the tree in the index, where that is known. */
  const scanStack = async (beneath: Stack, indexed: Tree | undefined, named: readonly GitPath[]): Promise<Scan> => {
    if (!indexed) await checkout.requireIndex();
    return scanOverlay(source, beneath, indexed ?? (await store.writeTree(checkout)), named);
  };

  /** These files were captured without being indexed. They stay part of the work, even if the run then ignores them. */
  const unindexed: GitPath[] = [];

  /** Only a capture may skip the index, or leave out what is too large. */
  const read = async (include: readonly GitPath[], isCapture = false): Promise<Captured & { tree: Tree }> => {
    const before = known;
    known = undefined;
    removeFileSync(`${checkout.index}.lock`);
    const named = [...include, ...unindexed];
    const found = await captureFiles(source, users, named, {
      look: () => (stack ? scanStack(stack, before, named) : scanThroughRepositories(source, users)),
      indexedTree: isCapture ? before : undefined,
      mayLeaveOut: isCapture,
    });
    unindexed.push(...(found.small?.added ?? []));
    known = before && !found.wasUpdated ? before : await store.writeTree(checkout);
    return { ...found, tree: found.small?.tree ?? known };
  };
  // One process holds a worktree, so its locks need no files.
  const locks = { queue: new FolderLock(), files: new FolderLock() };
  const folder: ManagedFolder = { store, layout, locks, take: async (include) => (await read(include)).tree };
  const running = new Set<Promise<unknown>>();
  const whileOpen = <T>(job: () => Promise<T>): Promise<T> => {
    if (isDisposed) return Promise.reject(new ProblemError('That worktree is closed: its run has ended.'));
    const work = store.use(() => (mount ? mount.during(job) : job())).finally(() => running.delete(work));
    running.add(work);
    return work;
  };
  const snapshot = (include: readonly string[] = [], signal?: AbortSignal): Promise<Tree> =>
    withFiles(folder, () => folder.take(located(layout, include)), signal);
  /** Ignored files that landed here are part of this run's work, so its next capture must take them in. */
  const arrived: string[] = [];
  const receive = async (changes: readonly Step[], options: LandOptions): Promise<LandOutcome> => {
    const outcome = await land(folder, changes, options);
    if (outcome.kind !== 'landed') return outcome;
    for (const path of outcome.paths) arrived.push(path);
    // Indexing them now keeps them across a crash. If it fails, the landing stands all the same.
    await Promise.all([snapshot(arrived), stack && syncInUpper(checkout.root, located(layout, outcome.paths))]).catch(
      (error: unknown) => logSwallowed('securing landed files', error),
    );
    return outcome;
  };
  const differences = async (): Promise<GitPath[]> =>
    (await editsOf(store, { base: await origin.snapshot(), result: await snapshot() })).map(({ path }) => path);

  let given = new Set<GitPath>();
  const begin = async (): Promise<Tree> => {
    const { tree, ignored } = await read([]);
    given = new Set(ignored);
    writeFileSync(checkout.stamp, '.');
    return tree;
  };
  const capture = async (include: readonly GitPath[]): Promise<Capture> => {
    const { tree, refused, leftOut, unfit, ...found } = await read(include, true);
    const history = hasHistory(layout.root) && (await saveRepository(store, layout.root));
    if (history && !history.tree) leftOut.push('.git/');
    const byProducts = await saveByProducts(store, layout, checkout, lease, { ...found, given });
    const { overwritten, generated, unsaved } = byProducts;
    const notLanded = new Set([...refused, ...overwritten]);
    const named = (paths: Iterable<GitPath>): string[] =>
      [...paths].map((path) => shown(layout, path).replace(/\/?$/, path.endsWith('/') ? '/' : ''));
    const described = history ? await describeRepository(store, layout.root) : undefined;
    const unfitNote = `It made ${listSome(named(unfit), 12)}, which cannot land, because Windows allows no such name.`;
    return {
      tree,
      ...(leftOut.length > 0 && { leftOut: named(leftOut) }),
      ...(history && { repository: history.tree, ...described }),
      ...(unfit.length > 0 && { notes: [...(described?.notes ?? []), unfitNote] }),
      ignored: named(byProducts.named.filter((path) => !notLanded.has(path))),
      ...(notLanded.size > 0 && { notLanded: named(notLanded) }),
      ...(generated && { generated }),
      ...(unsaved.length > 0 && { unsaved: named(unsaved) }),
    };
  };
  const look = async (): Promise<Tree> => {
    const found = await (stack ? scanStack(stack, known, []) : scan(store, checkout, checkout.excludes));
    return peek(store, checkout, found, known);
  };
  const built = new Set(lease.lent.filter(isBuilt).map(({ path }) => join(checkout.root, path)));
  const keepNewer = async (): Promise<void> => {
    const mounts = lease.borrowed.filter(({ target }) => built.has(target));
    const changes = mounts.map(({ source }) => changedSince(source, checkout.alignedStamp, { foldersOnly: true }));
    if (!(await Promise.all(changes)).includes(true)) return;
    writeFileSync(checkout.alignedStamp, '.');
    await origin.snapshot();
    await withFiles(folder, async () =>
      alignTimes(origin, { on: checkout, layers: [layout.root], tree: await folder.take([]), everyFile: false }),
    );
  };

  return {
    id: lease.id,
    dir: layout.dir,
    root: layout.root,
    place: { root: checkout.root, dir: join(checkout.root, prefix), layers: stack?.layers },
    mount(sandbox) {
      mounter = sandbox;
      mount = new Mount(checkout.view, sandbox);
      return whileOpen(async () => {});
    },
    view: async () => mounter?.view() ?? null,
    original,
    missing: lease.missing.map((path) => shown(layout, toBytes(path))),
    borrowed: lease.borrowed,
    readable: lease.readable,
    linked: lease.linked,
    snapshot: (options) => whileOpen(() => snapshot(options?.include, options?.signal)),
    land: (change, options) => whileOpen(() => receive([change], options)),
    landTogether: (changes, options) => whileOpen(() => receive(changes, options)),
    git: (args, signal) =>
      whileOpen(() => viewGit({ store, layout, original, differences, base: stack?.base }, args, signal)),
    async capture(written) {
      isKept = true;
      const include = located(layout, [...written, ...arrived]);
      // Unlike a landing, this needs only the root: the run may have deleted its own sub-folder.
      const settled = (): Promise<Capture> => settle(store.home, layout.root).then(() => capture(include));
      const captured = await whileOpen(() => locks.files.run(settled));
      isKept = captured.leftOut !== undefined;
      // The mark comes before the log says that it is kept, so that no crash can come between them.
      if (isKept) checkout.mark({ ...lease, isKept });
      return captured;
    },
    keep: () => void (isKept = true),
    head,
    takenBack: (question) =>
      whileOpen(async () =>
        (await takenBack({ ...question, store, layout, original })).map((path) => shown(layout, path)),
      ),
    peek: () => whileOpen(() => locks.files.run(look)),
    offerCopies: (tree, paths) => whileOpen(() => offerCopies(store, checkout, layout, tree, paths)),
    begin: () => whileOpen(() => locks.files.run(begin)),
    keepNewer: () => whileOpen(keepNewer),
    doubtfulOutput: (change) => whileOpen(() => doubtfulOutput({ store, checkout, lease, original }, change)),
    shipping: shippingOf({ ...source, lease, layout }, whileOpen),
    leave: () => void (isLeft = true),
    async [Symbol.asyncDispose]() {
      if (isDisposed) return;
      isDisposed = true;
      starters[Symbol.dispose]();
      await Promise.allSettled(running);
      await mount?.[Symbol.asyncDispose]();
      await stack?.[Symbol.asyncDispose]();
      if (isLeft) return pool.release(checkout);
      if (!isKept) {
        new Spares(store).keep(checkout.root, lease.copies);
        return pool.giveBack(checkout);
      }
      try {
        checkout.mark({ ...lease, isKept });
      } finally {
        pool.release(checkout);
      }
    },
  };
}

/** Tells the user's ignored files from the run's. In a folder such as `out`, only the files that the user has are theirs. */
function usersFiles(original: string, { provided, lent, missing }: Lease): UsersFiles {
  const whole = new Set(provided);
  const tops = new Set([...provided, ...[...lent.map(({ path }) => path), ...missing].map(toBytes)]);
  return {
    tops,
    has: (path) => isUnder(path, whole) || (isUnder(path, tops) && statOf(onDisk(original, path)) !== undefined),
  };
}
