import { chmodSync, lstatSync, readdirSync, writeFileSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { paced } from '../../common/pacing';
import { childrenOf } from '../files';
import { repositoryFinder } from '../git/committed';
import type { Version } from '../git/differences';
import { fields, joinFields } from '../git/git';
import { readRepository } from '../git/repository';
import { entriesOf, entryAt, FOLDER } from '../git/tree-lookup';
import { isUnder, onDisk, prober, toText, type GitPath } from '../paths';
import type { CaptureSource } from '../snapshots/ignored-work';
import type { Scan } from '../snapshots/indexing';
import type { Tree } from '../worktrees';
import { finderIn } from './layers';
import type { Stack } from './overlays';

/** New folders are read ahead up to this many paths, so that one process can judge most changes. */
const READ_AHEAD = 200;

/** Returns what the upper layer has in a folder, by name. The folder's path is empty or ends in a slash. */
function ownEntries({ checkout }: CaptureSource, folder: GitPath): Map<string, Dirent> {
  const { mode } = lstatSync(onDisk(checkout.root, folder), { throwIfNoEntry: false }) ?? { mode: 0o700 };
  if ((mode & 0o700) !== 0o700) chmodSync(onDisk(checkout.view, folder), mode | 0o700);
  return new Map(childrenOf(checkout.root, folder)?.map((entry) => [entry.name, entry]));
}

/** Returns the entry's path if git could take it in, with a closing slash for a folder. */
function pathOf(folder: GitPath, entry: Dirent): GitPath[] {
  if (entry.name === '.git') return [];
  if (entry.isDirectory()) return [`${folder}${entry.name}/`];
  return entry.isFile() || entry.isSymbolicLink() ? [folder + entry.name] : [];
}

/** Returns those of the paths that a rule ignores. In a submodule or a nested repository, its own rules count. */
async function ignoredAmong({ store, checkout, original }: CaptureSource, paths: GitPath[]): Promise<GitPath[]> {
  const ignored: GitPath[][] = [];
  const repositoryOf = repositoryFinder(original);
  for (const [top, group] of Map.groupBy(paths, repositoryOf)) {
    await using folder = top ? await store.temporaryFolder() : null;
    const rules = folder ? join(folder.path, 'excludes') : checkout.excludes;
    if (folder) writeFileSync(rules, (await readRepository(join(original, toText(top)))).excludes);
    const { stdout } = await store.git(['check-ignore', '--no-index', '-z', '--stdin'], {
      on: { root: join(checkout.view, toText(top)), index: checkout.index },
      config: { 'core.excludesFile': rules },
      input: joinFields(group.map((path) => `./${path.slice(top.length)}`)),
      exitCodes: [0, 1],
    });
    ignored.push([...fields(stdout)].map((path) => top + path.slice('./'.length)));
  }
  return ignored.flat();
}

/** Sorts new files and folders into the untracked and the ignored, without going far into an ignored folder. */
async function classify(source: CaptureSource, fresh: GitPath[], found: Scan): Promise<void> {
  const bare = (path: GitPath): GitPath => path.replace(/\/$/, '');
  const ignored = new Set<GitPath>();
  for (let waiting = fresh; waiting.length > 0;) {
    const [asked, later]: [GitPath[], GitPath[]] = [waiting, []];
    // The loop also visits what is added to the list on the way.
    for (const folder of asked.values().filter((path) => path.endsWith('/'))) {
      const list = asked.length < READ_AHEAD ? asked : later;
      for (const entry of (await paced(() => ownEntries(source, folder))).values()) list.push(...pathOf(folder, entry));
    }
    const matching = new Set(await ignoredAmong(source, asked.map(bare)));
    for (const path of asked) {
      if (isUnder(bare(path), ignored)) continue;
      if (matching.has(bare(path))) {
        ignored.add(bare(path));
        found.ignored.push(path);
      } else if (!path.endsWith('/')) found.untracked.push(path);
    }
    waiting = later.filter((path) => !isUnder(bare(path), ignored));
  }
}

/**
 * Compares an overlay with the tree in its index, reading only the folders that its upper layer has. A file that is in
 * that layer counts as changed. `indexed` covers those folders and the paths in `named`.
 */
export async function scanOverlay(
  source: CaptureSource,
  stack: Stack,
  tree: Tree,
  named: readonly GitPath[],
): Promise<Scan> {
  const { store, checkout } = source;
  const found: Scan = { indexed: new Set(), changed: [], untracked: [], ignored: [], wasDenied: false };
  const fresh: GitPath[] = [];
  const beneath = finderIn(stack.layers);

  const addChanged = async (path: GitPath, { mode, id }: Version): Promise<void> => {
    if (mode === FOLDER) {
      await Promise.all([...(await entriesOf(store, id))].map(([name, entry]) => addChanged(`${path}/${name}`, entry)));
      return;
    }
    found.indexed.add(path);
    found.changed.push(path);
  };
  /** A folder that was deleted and made again hides all that is beneath it, and only the mount shows that. */
  const addHidden = async (path: GitPath, version: Version): Promise<void> => {
    if (!beneath(path) && (await entryAt(store, stack.tree, path))?.id === version.id) {
      stack.base.distrust();
      throw new ProblemError(`The checkout that this worktree rests on has lost ${toText(path)}.`);
    }
    await addChanged(path, version);
  };
  const visit = async (folder: GitPath, id: Tree): Promise<void> => {
    const tracked = await entriesOf(store, id);
    const own = await paced(() => ownEntries(source, folder));
    const shown = new Set(readdirSync(onDisk(checkout.view, folder), 'latin1'));
    for (const entry of own.values()) {
      const mode = tracked.get(entry.name)?.mode;
      if (mode === undefined || (mode === FOLDER) !== entry.isDirectory()) fresh.push(...pathOf(folder, entry));
    }
    const deeper = [];
    for (const [name, version] of tracked) {
      const [path, entry] = [folder + name, own.get(name)];
      if (version.mode === FOLDER && entry?.isDirectory()) deeper.push(() => visit(`${path}/`, version.id));
      else if (entry) deeper.push(() => addChanged(path, version));
      else if (!shown.has(name)) deeper.push(() => addHidden(path, version));
      else if (version.mode !== FOLDER) found.indexed.add(path);
    }
    await Promise.all(deeper.map((step) => step()));
  };
  await visit('', tree);

  const probe = prober(checkout.root);
  for (const path of named.filter((each) => !probe(each)))
    if (await entryAt(store, tree, path)) found.indexed.add(path);
  await classify(source, fresh, found);
  return { ...found, changed: found.changed.sort(), untracked: found.untracked.sort(), ignored: found.ignored.sort() };
}
