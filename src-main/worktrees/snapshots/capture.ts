import { readdir } from 'node:fs/promises';
import { isDraft } from '../../common/drafts';
import { isFinderFile, whyUnfit } from '../../common/path-names';
import { openUp } from '../files';
import { withoutNarrowed } from '../git/narrowed';
import { indexInfo } from '../git/trees';
import { renamedInCase } from '../letter-case';
import { composed, isContent, isUnder, onDisk, parentsOf, prober, toText, type GitPath } from '../paths';
import type { Tree } from '../worktrees';
import { beyondLimits } from './fitting';
import { byOwnRules, ignoredWork, notIgnoredByUser, type CaptureSource } from './ignored-work';
import { isReadable, scan, updateIndex, type Scan } from './indexing';
import { LIMITS, tooLarge } from './size-limits';
import { withSmallChange } from './small-change';

const PLACEHOLDER = '.muster-placeholder';

/** The user's own ignored files, whether the worktree has them or not. They are never taken in. */
export interface UsersFiles {
  /** The ignored files and folders at or below which the user's files lie. */
  tops: ReadonlySet<GitPath>;
  has(path: GitPath): boolean;
}

/** Scans inside nested repositories too. Git enters one only if the index has a file in it, so a placeholder is added. */
export async function scanThroughRepositories(source: CaptureSource, users: UsersFiles): Promise<Scan> {
  const { store, checkout } = source;
  const entered = new Set<GitPath>();
  for (;;) {
    const found = await byOwnRules(source, await scan(store, checkout, checkout.excludes));
    found.untracked = found.untracked.filter((path) => !path.endsWith('/') || !users.has(path));
    const probe = prober(checkout.root);
    const nested = [
      ...found.untracked.filter((path) => path.endsWith('/')),
      ...found.changed.filter((path) => probe(path)?.isDirectory() && probe(`${path}/.git`)).map((path) => `${path}/`),
    ].filter((folder) => !entered.has(folder));
    if (nested.length === 0) return found;
    for (const folder of nested) entered.add(folder);
    const to = { mode: '100644', id: await store.writeObject('blob', Buffer.alloc(0)) };
    const input = indexInfo(nested.map((folder) => ({ path: folder + PLACEHOLDER, to })));
    await store.git(['update-index', '-z', '--index-info'], { on: checkout, input });
  }
}

/** Returns the ignored paths that are not `known`. A folder that holds both kinds is replaced by its entries. */
async function without(root: string, ignored: readonly GitPath[], known: ReadonlySet<GitPath>): Promise<GitPath[]> {
  const mixed = new Set([...known].flatMap(parentsOf));
  const visit = async (entry: GitPath): Promise<GitPath[]> => {
    const path = entry.replace(/\/$/, '');
    if (isUnder(path, known)) return [];
    if (path === entry || !mixed.has(path)) return [entry];
    const children = await readdir(onDisk(root, path), { encoding: 'latin1', withFileTypes: true });
    return (
      await Promise.all(children.map((child) => visit(entry + child.name + (child.isDirectory() ? '/' : ''))))
    ).flat();
  };
  return (await Promise.all(ignored.map(visit))).flat();
}

export interface Captured {
  /** Whether the index has changed. */
  wasUpdated: boolean;
  /** The tree and its new files, if the change was small enough to leave the index as it is. */
  small?: { tree: Tree; added: GitPath[] };
  ignored: GitPath[];
  /** The paths that were to be included, but are the user's own ignored files. */
  refused: GitPath[];
  /** The new files whose names the system's git cannot take. */
  unfit: GitPath[];
  /** The files and folders that are too large to take in. */
  leftOut: GitPath[];
  isCaptured: (path: GitPath) => boolean;
}

interface CaptureOptions {
  /** Compares the worktree with its index, in the way that suits its kind. */
  look: () => Promise<Scan>;
  indexedTree: Tree | undefined;
  mayLeaveOut: boolean;
}

/**
 * Brings a worktree's index up to date, unless `indexedTree` says what it holds and the change is small. A file in the
 * index stays there even if it is ignored, so one that was checked out or once included is never taken for deleted.
 */
export async function captureFiles(
  source: CaptureSource,
  users: UsersFiles,
  include: readonly GitPath[],
  { look, indexedTree, mayLeaveOut }: CaptureOptions,
): Promise<Captured> {
  const { store, checkout } = source;
  // A folder of the user's that had nothing but ignored files, or nothing at all, may since have gained ordinary ones.
  let ordinary = new Set<GitPath>();
  const isUsers = (path: GitPath): boolean => users.has(path) && !ordinary.has(path);
  const { platform } = store.home;
  const isLitter = (path: GitPath): boolean => isDraft(path) || (platform === 'darwin' && isFinderFile(path));
  const oneNameEach = (paths: readonly GitPath[]): GitPath[] => [
    ...new Set(paths.map((path) => composed(checkout.root, path))),
  ];
  const scanned = async (): Promise<Scan> => {
    const all = await look();
    ordinary = new Set(
      await notIgnoredByUser(
        source,
        all.untracked.filter((path) => users.has(path)),
      ),
    );
    const added = oneNameEach(all.untracked.filter((path) => !isUsers(path) && !isLitter(path)));
    const changed = await withoutNarrowed(store, { root: checkout.view, original: source.original }, all.changed);
    return { ...all, changed, untracked: added.filter((path) => !all.indexed.has(path)) };
  };
  let found = await scanned();
  const probe = prober(checkout.root);
  const isLocked = (path: GitPath): boolean =>
    platform !== 'win32' && !isReadable(onDisk(checkout.root, path)) && (probe(path)?.isFile() ?? false);
  const named = include.filter((path) => !found.indexed.has(path) && !isUsers(path));
  if (found.wasDenied || [...found.changed, ...found.untracked.slice(0, 5000), ...named].some(isLocked)) {
    await openUp(`${checkout.view}/`);
    found = await scanned();
  }
  const { indexed, changed } = found;
  // Git for Windows cannot check out a tree with such a name, as the `nul` that `> nul` makes in bash.
  const unfit = found.untracked.filter((path) => whyUnfit(toText(path), platform));
  const untracked = [...new Set(found.untracked).difference(new Set(unfit))];
  const own = await without(checkout.root, found.ignored, users.tops);
  const unindexed = [...new Set([...include, ...(await ignoredWork(source, found, own))])].filter(
    (path) => !indexed.has(path),
  );
  const included = unindexed.filter((path) => !isUsers(path));
  const refused = include.filter((path) => !indexed.has(path) && isUsers(path));
  const drop = renamedInCase(checkout.root, indexed, untracked);
  const stale = new Set(drop);
  const refresh = new Set([...changed.filter((path) => !stale.has(path)), ...untracked, ...included]);
  const isCaptured = (path: GitPath): boolean => indexed.has(path) || refresh.has(path);
  const taken = included.filter((path) => isContent(probe(path)));
  const ignored = await without(checkout.root, own, new Set(taken));
  const result = { ignored, refused, unfit, isCaptured };
  // An ignored file must go into the index, because after a crash only the index tells that the file is part of the work.
  const isPlain = drop.length === 0 && new Set(taken).isSubsetOf(new Set(untracked));
  const tree =
    indexedTree && isPlain && (await withSmallChange(store, checkout.root, indexedTree, [...changed, ...untracked]));
  if (tree) return { ...result, wasUpdated: false, small: { tree, added: untracked }, leftOut: [] };

  if (refresh.size > 0) await checkout.requireIndex();
  // A capture fails for a locked file, and so keeps the worktree. Any other look goes on without it.
  const held = mayLeaveOut ? undefined : new Set<GitPath>();
  const update = (paths: ReadonlySet<GitPath>): Promise<boolean> =>
    updateIndex(store, checkout, { refresh: paths, drop, indexed, held, isTracked: (path) => indexed.has(path) });
  try {
    if (untracked.length > LIMITS.files) {
      throw tooLarge(
        checkout.root,
        'files',
        untracked.map((path) => [path, 1]),
      );
    }
    return { ...result, wasUpdated: await update(refresh), leftOut: [] };
  } catch (error) {
    const beyond = mayLeaveOut ? await beyondLimits(checkout.root, found, [...refresh]) : null;
    if (!beyond?.names.length) throw error;
    return { ...result, wasUpdated: await update(refresh.difference(beyond.files)), leftOut: beyond.names };
  }
}
