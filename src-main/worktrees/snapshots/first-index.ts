import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { logSwallowed } from '../../common/diagnostics';
import { renamePathSync } from '../../common/held-files';
import { pacedEach } from '../../common/pacing';
import { repositoryFinder } from '../git/committed';
import { GitError, joinFields } from '../git/git';
import { indexEntries, type IndexEntries, type IndexEntry } from '../git/index-entries';
import { isRepository } from '../layout';
import { toText, type GitPath } from '../paths';
import { copyBlobs, findPackedBlobs } from '../store/copy-blobs';
import { allObjects } from '../store/packing';
import type { Store, Tracked } from '../store/store';
import { addToIndex, BATCH, PACK_FROM } from './indexing';

/** Fewer files than this are compressed in less time than it takes to ask a repository for them. */
const COPIED_FROM = 100;

type File = readonly [GitPath, IndexEntry];

async function lackedAmong(store: Store, files: Iterable<File>): Promise<File[]> {
  const present = new Set<string>();
  await pacedEach(await allObjects(store, store.home.closing.signal), (id) => present.add(id));
  const lacked: File[] = [];
  await pacedEach(files, (file) => present.has(file[1].id) || lacked.push(file));
  return lacked;
}

/** Divides work among the processors. A share that fails leaves its blobs lacking, for a later step to take in. */
async function inShares<T>(items: readonly T[], job: (share: T[], name: number) => Promise<void>): Promise<void> {
  const processors = Math.min(availableParallelism(), Math.ceil(items.length / PACK_FROM));
  const count = processors * Math.ceil(items.length / (processors * BATCH));
  const shares = Map.groupBy(items, (_, at) => at % count);
  await pLimit(availableParallelism()).map(shares, ([name, share]) =>
    job(share, name).catch((error: unknown) => logSwallowed('storing a share of the files', error)),
  );
}

/** Copies what it can from the project's repository, its submodules and the repositories that are nested in it. */
async function copyFromRepositories(store: Store, root: string, files: readonly File[]): Promise<void> {
  const topOf = repositoryFinder(root);
  const wantedByTop = new Map<GitPath, Set<string>>();
  await pacedEach(files, ([path, { id }]) => {
    const top = topOf(path);
    wantedByTop.set(top, (wantedByTop.get(top) ?? new Set<string>()).add(id));
  });
  for (const [top, wanted] of wantedByTop) {
    const dir = join(root, toText(top));
    if (wanted.size < COPIED_FROM || !isRepository(dir)) continue;
    await findPackedBlobs(dir, wanted).then(
      ({ ids, folders }) => inShares(ids, (share) => copyBlobs(store, { ids: share, folders })),
      (error: unknown) => logSwallowed("reading the project's packs", error),
    );
  }
}

/** Compresses the files into packs. Each process needs an index of its own, which is thrown away. */
function compress(store: Store, { root, index }: Tracked, files: readonly File[]): Promise<void> {
  const paths = [...new Map(files.map(([path, { id }]) => [id, path])).values()];
  const options = { isPacked: true, signal: store.home.closing.signal };
  return inShares(paths, (share, name) => addToIndex(store, { root, index: `${index}-${name}` }, share, options));
}

/**
 * Makes the index of a folder that has none, more quickly than adding its files one by one. Each file is named by
 * hashing its bytes, and never by what the user's index says, so no filter, line end or stale entry can make a
 * difference. Returns what the index holds. Files that changed meanwhile may be left out, for `updateIndex` to add.
 */
export async function makeFirstIndex(store: Store, on: Tracked, paths: readonly GitPath[]): Promise<IndexEntries> {
  const { signal } = store.home.closing;
  await using folder = await store.temporaryFolder();
  // The index takes its place only when the store has every object that it names.
  const draft = { root: on.root, index: join(folder.path, 'index') };
  const update = (options: readonly string[], which: readonly GitPath[]): Promise<unknown> =>
    store.git(['update-index', ...options, '-z', '--stdin'], { on: draft, signal, input: joinFields(which) });
  await update(['--add', '--remove', '--replace', '--info-only'], paths).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    logSwallowed('hashing files', error);
  });
  const entries = await indexEntries(store, draft.index);
  if (entries.size === 0) return entries;

  let lacked = await lackedAmong(store, entries);
  await copyFromRepositories(store, on.root, lacked);
  lacked = await lackedAmong(store, lacked);
  if (lacked.length > 0) {
    await compress(store, draft, lacked);
    lacked = await lackedAmong(store, lacked);
  }
  const changed = lacked.map(([path]) => path);
  if (changed.length > 0) await update(['--force-remove'], changed);
  for (const path of changed) entries.delete(path);
  renamePathSync(draft.index, on.index);
  return entries;
}
