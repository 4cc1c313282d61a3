import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { holds } from '../apply/targets';
import type { Checkout } from '../checkouts/checkout';
import { repositoryFinder } from '../git/committed';
import { fields, joinFields, linesOf } from '../git/git';
import { indexEntries } from '../git/index-entries';
import { inspectRepository } from '../git/inspect-repository';
import { readRepository } from '../git/repository';
import { isWhiteout } from '../overlays/layers';
import { isUnder, onDisk, prober, statOf, toBytes, toText, type GitPath } from '../paths';
import type { Store } from '../store/store';
import { walk, type Found } from '../walk';
import { isCache, isCompiled, kindOfFolder } from './ignored-kinds';
import { scan, type Scan } from './indexing';

/** How many ignored files are looked through for those that were moved there. */
const SEARCHED = 50_000;
/** Past these sizes, what a run's own new rule ignores is taken for output. */
export const NEWLY_IGNORED = { files: 50, bytes: 1024 ** 2 };

export interface CaptureSource {
  store: Store;
  checkout: Checkout;
  /** The user's folder that the checkout is a copy of. */
  original: string;
}

/** A worktree has submodules and nested repositories as plain folders. New files there go by those repositories' rules. */
export async function byOwnRules({ store, checkout, original }: CaptureSource, found: Scan): Promise<Scan> {
  const repositoryOf = repositoryFinder(original);
  const tops = new Set([...found.untracked, ...found.ignored].map(repositoryOf));
  tops.delete('');
  let { untracked, ignored } = found;
  for (const top of tops) {
    await using folder = await store.temporaryFolder();
    const rules = join(folder.path, 'excludes');
    writeFileSync(rules, (await readRepository(join(original, toText(top)))).excludes);
    const own = await scan(store, { root: join(checkout.root, toText(top)), index: join(folder.path, 'index') }, rules);
    const inTop = (paths: readonly GitPath[]): GitPath[] => paths.map((path) => top + path);
    // Git does not look into a repository that the run made, so what is known of those stands.
    const unseen = new Set(inTop(own.untracked).flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : [])));
    const isOwn = (path: GitPath): boolean => repositoryOf(path) === top && !isUnder(path, unseen);
    const replaced = (old: readonly GitPath[], fresh: readonly GitPath[]): GitPath[] => [
      ...old.filter((path) => !isOwn(path)),
      ...inTop(fresh).filter((path) => isOwn(path) && !found.indexed.has(path)),
    ];
    untracked = replaced(untracked, own.untracked);
    ignored = replaced(ignored, own.ignored);
  }
  return { ...found, untracked, ignored };
}

async function* filesIn(root: string, entry: GitPath): AsyncGenerator<Found> {
  const enters = ({ name }: Found): boolean => !isCache(name) && name !== 'node_modules' && name !== '.git';
  for await (const file of walk(root, toText(entry).replace(/\/$/, ''), enters))
    if (file.stats.isFile() || file.stats.isSymbolicLink()) yield file;
}

async function isSource(root: string, entry: GitPath): Promise<boolean> {
  return !entry.endsWith('/') || ['other', 'generated'].includes(await kindOfFolder(root, toText(entry.slice(0, -1))));
}

/** Finds deleted files that turn up where a rule ignores them. Leaving those out would turn a move into a loss. */
async function moved({ store, checkout }: CaptureSource, { changed, ignored }: Scan): Promise<GitPath[]> {
  const probe = prober(checkout.root);
  const deleted = new Set(changed.filter((path) => !probe(path) || isWhiteout(probe(path))));
  if (deleted.size === 0 || ignored.length === 0) return [];
  await checkout.requireIndex();
  const entries = [...(await indexEntries(store, checkout.index))].filter(([path]) => deleted.has(path));
  // An index has the size only of a file that git has seen on the disk.
  const input = entries.map(([, { id }]) => `${id}\n`).join('');
  const sizes = linesOf(await store.git(['cat-file', '--batch-check=%(objectsize)'], { input }));
  const gone = entries.map(([path, entry], at) => ({ ...entry, name: posix.basename(path), size: Number(sizes[at]) }));
  const bySize = Map.groupBy(gone, ({ size }) => size);
  const byName = Map.groupBy(gone, ({ name }) => name);
  const since = lstatSync(checkout.stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  let found: GitPath[] = [];
  let searched = 0;
  for (const entry of ignored) {
    const isOutput = !(await isSource(checkout.view, entry));
    const [same, edited]: [GitPath[], GitPath[]] = [[], []];
    for await (const { path: text, name, stats } of filesIn(checkout.root, entry)) {
      if (++searched > SEARCHED) break;
      const path = toBytes(text);
      const namesakes = byName.get(toBytes(name)) ?? [];
      if (namesakes.length > 0) edited.push(path);
      // A build copies files too, but a file that was moved keeps its time.
      if (isOutput && stats.mtimeMs > since) continue;
      let isMoved = false;
      for (const version of new Set([...namesakes, ...(stats.size > 0 ? (bySize.get(stats.size) ?? []) : [])]))
        isMoved ||= await holds(store, onDisk(checkout.root, path), probe(path), version);
      if (isMoved) same.push(path);
    }
    // A file that keeps its name may have been edited on the way.
    found = found.concat(same, same.length > 0 || !entry.endsWith('/') ? edited : []);
  }
  return found;
}

/** Finds the files that the run's own git tracks in spite of a rule, as after `git add -f`. */
async function added({ store, checkout }: CaptureSource, ignored: readonly GitPath[]): Promise<GitPath[]> {
  const gitDir = join(checkout.view, '.git');
  const stats = statOf(gitDir)?.isDirectory() ? statOf(join(gitDir, 'index')) : undefined;
  if (ignored.length === 0 || !stats?.isFile() || stats.mtimeNs < (statOf(checkout.excludes)?.mtimeNs ?? 0n)) return [];
  const tops = new Set(ignored.map((path) => path.replace(/\/$/, '')));
  // An index that the run has broken tracks nothing.
  const { stdout } = await inspectRepository(store, { root: checkout.view, gitDir }, (run) =>
    run(['ls-files', '-z'], { exitCodes: [0, 128] }),
  );
  return [...fields(stdout)].filter((path) => isUnder(path, tops));
}

/** Finds the new files that only a rule of the run's own ignores, except those that a build or a tool has left. */
async function newlyIgnored(source: CaptureSource, found: Scan, ignored: readonly GitPath[]): Promise<GitPath[]> {
  const { checkout, original } = source;
  const isRules = (path: GitPath): boolean => path === '.gitignore' || path.endsWith('/.gitignore');
  if (ignored.length === 0 || !(found.changed.some(isRules) || found.untracked.some(isRules))) return [];
  const repositoryOf = repositoryFinder(original);
  const candidates: GitPath[] = [];
  for (const entry of existsSync(original) ? ignored : []) {
    if (repositoryOf(entry) || !(await isSource(checkout.view, entry))) continue;
    const files: Found[] = [];
    for await (const file of filesIn(checkout.root, entry)) if (files.push(file) > NEWLY_IGNORED.files) break;
    const bytes = files.reduce((sum, { stats }) => sum + stats.size, 0);
    if (files.length > NEWLY_IGNORED.files || bytes > NEWLY_IGNORED.bytes) continue;
    const isLeftByTool = ({ name, stats }: Found): boolean =>
      isCache(name) || isCompiled(name, stats.mode) || /\.(log|pyc|tmp|pid|tsbuildinfo)$|^\.DS_Store$/.test(name);
    candidates.push(...files.filter((file) => !isLeftByTool(file)).map(({ path }) => toBytes(path)));
  }
  return notIgnoredByUser(source, candidates);
}

/** Returns those of the paths that the rules in the user's folder do not ignore, or none if git cannot tell. */
export async function notIgnoredByUser(
  { store, checkout, original }: CaptureSource,
  paths: readonly GitPath[],
): Promise<GitPath[]> {
  if (paths.length === 0 || !existsSync(original)) return [];
  const { exitCode, stdout } = await store.git(['check-ignore', '--no-index', '-z', '--stdin'], {
    on: { root: original, index: join(store.dir, 'no-index') },
    config: { 'core.excludesFile': checkout.excludes },
    input: joinFields(paths.map((path) => `./${path}`)),
    exitCodes: [0, 1, 128],
  });
  const ignored = new Set(fields(stdout));
  return exitCode === 128 ? [] : paths.filter((path) => !ignored.has(`./${path}`));
}

/** The ignored files that are part of a run's work all the same. `own` is the ignored paths that are not the user's. */
export async function ignoredWork(source: CaptureSource, found: Scan, own: readonly GitPath[]): Promise<GitPath[]> {
  return [
    ...(await moved(source, found)),
    ...(await added(source, found.ignored)),
    ...(await newlyIgnored(source, found, own)),
  ];
}
