import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import pLimit from 'p-limit';
import { paced } from '../../common/pacing';
import { isEnvFile, isSecretFolder } from '../../common/secret-files';
import { within } from '../../common/within';
import { writeWhole } from '../../common/write-whole';
import { STAGING_PREFIX } from '../apply/staging';
import { leadsToFolder } from '../copies/links';
import { type Size } from '../files';
import { repositoryFinder } from '../git/committed';
import { fields, git, joinFields } from '../git/git';
import { isUnder, onDisk, parentsOf, toText, type GitPath, type Layout } from '../paths';
import { isBuilt, isCompiled, kindOfFolder, type IgnoredKind } from '../snapshots/ignored-kinds';
import { includedAmong } from '../snapshots/includes';
import { isReadable } from '../snapshots/indexing';
import { projectIndex } from '../snapshots/project-snapshot';
import { looksSecret } from '../snapshots/secrets';
import type { Store, Tracked } from '../store/store';
import { walk } from '../walk';

/** Past these sizes a folder is mounted where that is possible, since copying it would slow every checkout. */
const COPIED = { each: { files: 2000, bytes: 64 * 1024 ** 2 }, all: { files: 5000, bytes: 128 * 1024 ** 2 } };
/** A project can have thousands of ignored paths, such as an object file beside each source file. */
const AT_ONCE = 32;
/** A copy of the user's pid file or socket would make a server in a worktree refuse to start. */
const OF_A_PROCESS = /\.(pid|sock)$/;

/** An ignored file or folder of the user's. */
export interface Extra extends Size {
  /** The path leads from the root. */
  path: string;
  kind: IgnoredKind;
  isFolder: boolean;
  /** Whether the path is too large to copy for each run. Its size is then only a lower bound. */
  isLarge: boolean;
  /** Whether it held only folders. Such a folder need not be ignored, so files that come later are not lent with it. */
  isEmpty?: boolean;
}

/** What the user's folder has beside its snapshot, by paths from the root. */
export interface Extras {
  lent: Extra[];
  /** The files that `.worktreeinclude` lists, which a worktree gets whatever they look like. */
  included: string[];
  /** Files and folders that look like secrets and are not included. Some lie inside what is lent. */
  secrets: string[];
}

/** Returns the paths that a submodule or a nested repository ignores by rules that the outer one does not read. */
async function ignoredWhereNested(root: string, paths: readonly GitPath[]): Promise<Set<GitPath>> {
  const ignored = new Set<GitPath>();
  for (const [top, group] of Map.groupBy(paths, repositoryFinder(root))) {
    if (!top) continue;
    const { stdout } = await git(['check-ignore', '-z', '--stdin'], {
      cwd: join(root, toText(top)),
      input: joinFields(group.map((path) => `./${path.slice(top.length)}`)),
      // A nested repository may be broken, and then has no rules of its own.
      exitCodes: [0, 1, 128],
    });
    for (const path of fields(stdout)) ignored.add(top + path.slice('./'.length));
  }
  return ignored;
}

/** The ignored paths that the latest snapshot does not cover. A folder with nothing covered in it is one entry. */
async function ignoredPaths(store: Store, layout: Layout, excludes: Buffer, on: Tracked): Promise<string[]> {
  const list = async (...options: string[]): Promise<string[]> => {
    const { stdout } = await store.git(['ls-files', '-z', '--others', ...options], { on });
    return [...fields(stdout)].map((path) => path.replace(/\/$/, ''));
  };
  const uncovered = await list('--directory');
  if (uncovered.length === 0) return [];
  // A file that has been made or landed since the snapshot is not covered either, and belongs to no older tree.
  const rules = join(store.dir, 'excludes');
  writeWhole(rules, excludes, { fsync: false });
  const newer = await list(`--exclude-from=${rules}`, '--exclude-per-directory=.gitignore');
  const nested = await ignoredWhereNested(layout.root, newer);
  const unwanted = new Set(newer.filter((path) => !nested.has(path)).flatMap((path) => [...parentsOf(path), path]));
  const hidden = store.home.pathsIn(layout.root);
  return uncovered
    .filter((path) => !unwanted.has(path) && !isUnder(path, hidden) && isReadable(onDisk(layout.root, path)))
    .map(toText)
    .filter((path) => !OF_A_PROCESS.test(path) && !posix.basename(path).startsWith(STAGING_PREFIX));
}

function exceeds({ files, bytes }: Size, limit: Size): boolean {
  return files > limit.files || bytes > limit.bytes;
}

/** Decides what kind of thing an ignored path is. `survey` measures it afterwards. */
async function classify(root: string, path: string): Promise<Extra> {
  const own = lstatSync(join(root, path), { throwIfNoEntry: false });
  const folderKind = leadsToFolder(join(root, path)) ? await kindOfFolder(root, path) : null;
  // A link is copied as a link, but for one that stands for a dependency folder.
  const isFolder = folderKind === 'dependency' || (own?.isDirectory() ?? false);
  const fileKind = own?.isFile() && isCompiled(posix.basename(path), own.mode) ? 'output' : 'other';
  const kind = isFolder && folderKind ? folderKind : fileKind;
  return { path, kind, isFolder, isLarge: kind === 'dependency', files: 0, bytes: 0 };
}

/** Measures an ignored path, and returns the secrets in it. It stops once it knows that the path is large. */
async function survey(root: string, extra: Extra, knownSecrets: ReadonlySet<string>): Promise<string[]> {
  const secrets: string[] = [];
  extra.isEmpty = true;
  for await (const found of walk(root, extra.path, (folder) => !secrets.includes(folder.path))) {
    const { name, stats } = found;
    // Builds and other people's packages are full of test keys, and of names such as `credentials`. There only what
    // the user put in counts, and a build's copy of one of their secrets.
    const isUsers = extra.kind === 'other' || isEnvFile(name) || found.path.endsWith('.git/config');
    const isSecret = stats.isDirectory()
      ? extra.kind === 'other' && isSecretFolder(name)
      : (isUsers || (isBuilt(extra) && knownSecrets.has(name))) &&
        (await looksSecret(join(root, found.path), name, stats.isFile() ? stats.size : Infinity));
    if (isSecret) secrets.push(found.path);
    extra.isEmpty &&= stats.isDirectory() && !isSecret;
    extra.files++;
    extra.bytes += stats.isFile() ? stats.size : 0;
    extra.isLarge = exceeds(extra, COPIED.each);
    if (extra.files > COPIED.each.files) break;
  }
  return secrets;
}

/** Finds the user's ignored files. The index `on` lists the files that are not ignored. */
export async function findExtras(
  store: Store,
  layout: Layout,
  excludes: Buffer,
  on = projectIndex(store, layout),
): Promise<Extras> {
  const { root } = layout;
  const paths = await ignoredPaths(store, layout, excludes, on);
  const limit = pLimit(AT_ONCE);
  const all = await limit.map(
    paths.filter((path) => within(join(root, path), store.home.dir) === null),
    (path) => paced(() => classify(root, path)),
  );
  const dependencies = new Set(all.filter(({ kind }) => kind === 'dependency').map(({ path }) => path));
  const surveyAll = async (extras: Extra[], names: ReadonlySet<string>): Promise<string[]> =>
    (await limit.map(extras, (extra) => survey(root, extra, names))).flat();
  const unbuilt = all.filter((extra) => !isBuilt(extra) && !dependencies.has(extra.path));
  const outsideBuilds = await surveyAll(unbuilt, new Set());
  // Builds come last, when the names of the secrets that they may have copied are known.
  const names = new Set(outsideBuilds.map((path) => posix.basename(path)));
  const found = new Set([...outsideBuilds, ...(await surveyAll(all.filter(isBuilt), names))]);
  const included = await includedAmong(
    store,
    layout,
    on,
    paths.filter((path) => !dependencies.has(path)),
  );
  const isIncluded = new Set(included.flatMap((path) => [...parentsOf(path), path]));
  const lent = all.filter(({ path }) => !found.has(path));

  // Generated source files are small and needed, so the largest folders are the ones that give way.
  const total = { files: 0, bytes: 0 };
  for (const extra of lent.filter(({ isLarge }) => !isLarge).sort((a, b) => a.files - b.files || a.bytes - b.bytes)) {
    total.files += extra.files;
    total.bytes += extra.bytes;
    extra.isLarge = exceeds(total, COPIED.all);
  }
  // Once the user has included something from a folder of secrets, that is copied by itself, and the rest is not offered.
  const isSettled = (path: string): boolean =>
    included.includes(path) || (isIncluded.has(path) && paths.includes(path));
  return { lent, included, secrets: [...found].filter((path) => !isSettled(path)) };
}
