import { utimesSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pacedEach } from '../../common/pacing';
import { within } from '../../common/within';
import { copyInto, type Copying, type Roots } from '../copies/copy-files';
import { namesItsPlace } from '../copies/kinds-of-file';
import { clonesBetween } from '../copies/large-folders';
import { removeAll, type Size, sizeOf } from '../files';
import { NO_HOOKS } from '../git/git';
import { exactPattern, isUnder, parentsOf, statOf } from '../paths';
import { ALWAYS_IGNORED, alwaysIgnoredIn } from '../snapshots/listing';
import type { UserGit } from '../user-git/user-git';
import type { IgnoredFiles } from './ignored-files';

/** An ignored file or folder above this size is left out, unless it holds dependencies or is included. */
const MOST_BYTES = 2 * 1024 ** 3;

/** Runs a git command at the top of a repository, and returns the paths that it lists. */
export async function listed(git: UserGit, [command = '', ...args]: readonly string[]): Promise<string[]> {
  // `git diff` refreshes the index, and would then run a hook that an agent may have written, outside any sandbox.
  const { stdout } = await git([...NO_HOOKS, command, '-z', ...args]);
  return stdout.split('\0').filter(Boolean);
}

/** Returns the tracked files that differ from a commit, whether or not they are staged. */
export function differingFrom(git: UserGit, commit: string): Promise<string[]> {
  return listed(git, ['diff', '--name-only', '--no-renames', '--ignore-submodules', commit, '--']);
}

/** Returns the files that differ from the last commit, and the new ones. `git` runs at `top`. */
export async function uncommittedFiles(git: UserGit, top: string, home: string): Promise<string[]> {
  const ownFolder = within(top, home);
  const excludes = [...alwaysIgnoredIn(top), ...(ownFolder ? [exactPattern(ownFolder)] : [])];
  const [changed, staged, added] = await Promise.all([
    differingFrom(git, 'HEAD'),
    listed(git, ['diff', '--cached', '--name-only', '--no-renames', '--ignore-submodules']),
    listed(git, ['ls-files', '--others', '--exclude-standard', ...excludes.map((pattern) => `--exclude=${pattern}`)]),
  ]);
  return [...new Set([...changed, ...staged, ...added.map((path) => path.replace(/\/$/, ''))])].sort();
}

export async function submodulesOf(git: UserGit): Promise<string[]> {
  const entries = await listed(git, ['ls-files', '--stage']);
  return entries.flatMap((entry) => (entry.startsWith('160000') ? entry.slice(entry.indexOf('\t') + 1) : []));
}

/** Makes these files and folders of the worktree what they are in the user's checkout, without their ignored files. */
export async function mirror(
  roots: Roots,
  paths: readonly string[],
  ignored: IgnoredFiles,
  how: Pick<Copying, 'platform' | 'signal'>,
): Promise<void> {
  const withheld = new Set([...ignored.secrets, ...ignored.lent.map(({ path }) => path)]);
  const isBehindLink = (path: string): boolean =>
    parentsOf(path).some((parent) => statOf(join(roots.root, parent))?.isSymbolicLink());
  for (const path of paths) if (!isBehindLink(path)) await removeAll(join(roots.root, path));
  for (const path of paths) await copyInto(roots, path, { ...how, leavesOut: (each) => withheld.has(each) });
}

/** The user's git in their checkout, and in the branch's worktree. */
export interface Gits {
  inCheckout: UserGit;
  inWorktree: UserGit;
}

/** Returns the paths that only the user's ignore rules name. On the branch they would pass for its work. */
async function unignored(gits: Gits, { checkout }: Roots, paths: readonly string[]): Promise<Set<string>> {
  const input = paths
    // A folder such as `.husky/_` ignores itself, by a rule that comes along with it.
    .filter((path) => !statOf(join(checkout, path, '.gitignore')) && !ALWAYS_IGNORED.includes(posix.basename(path)))
    .map((path) => `./${path}${statOf(join(checkout, path))?.isDirectory() ? '/' : ''}\0`)
    .join('');
  const ignoredBy = async (git: UserGit): Promise<Set<string>> => {
    const { stdout } = await git(['check-ignore', '-z', '--no-index', '--stdin'], { input, exitCodes: [0, 1, 128] });
    return new Set(stdout.split('\0').map((path) => path.replaceAll(/^\.\/|\/$/g, '')));
  };
  if (!input) return new Set();
  const [theirs, own] = await Promise.all([ignoredBy(gits.inCheckout), ignoredBy(gits.inWorktree)]);
  return theirs.difference(own);
}

/** Gives the worktree its own copy of the user's ignored files, and returns those that are too large for that. */
export async function copyIgnored(
  gits: Gits,
  roots: Roots,
  { lent, included, secrets }: IgnoredFiles,
  how: Pick<Copying, 'platform' | 'signal'>,
): Promise<string[]> {
  const unwanted = await unignored(gits, roots, [...lent.map(({ path }) => path), ...included]);
  const withheld = new Set(secrets);
  // An included file is often a link to a shared one, which would take the branch's writes.
  for (const path of included.filter((each) => !unwanted.has(each)))
    await copyInto(roots, path, { ...how, followsTop: true, mayNameCheckout: () => true });
  const canClone = lent.some(({ isLarge }) => isLarge) && (await clonesBetween(how.platform, roots));
  const leftOut = [];
  for (const { path, kind, isLarge } of lent) {
    if (unwanted.has(path) || !statOf(join(roots.root, posix.dirname(path)))?.isDirectory()) continue;
    // Compiled Python names its source by its full path, and tracebacks would send an agent to the user's folder.
    if (posix.basename(path) === '__pycache__') continue;
    const isDependency = kind === 'dependency';
    const isTooLarge = ({ bytes }: Size): boolean => bytes > MOST_BYTES;
    if (isLarge && !isDependency && isTooLarge(await sizeOf(join(roots.checkout, path), isTooLarge))) {
      if (kind !== 'cache' && !included.some((each) => isUnder(each, new Set([path])))) leftOut.push(path);
      continue;
    }
    const mayNameCheckout = (file: string): boolean => !isDependency || namesItsPlace(file);
    await copyInto(roots, path, {
      ...how,
      leavesOut: (each) => withheld.has(each),
      mayNameCheckout,
      followsTop: isDependency,
      clones: isLarge && canClone,
    });
  }
  return leftOut;
}

/**
 * Gives each file that is the same as the user's the time of theirs, so that the copied build output serves. Every other
 * file is made newer than that output.
 */
export async function shareTimes({ inCheckout, inWorktree }: Gits, { checkout, root }: Roots): Promise<void> {
  const times = new Map<string, number>();
  await pacedEach(await listed(inWorktree, ['ls-files']), (path) => {
    const theirs = statOf(join(checkout, path));
    times.set(path, theirs ? Number(theirs.mtimeNs) / 1e9 : Date.now() / 1000);
  });
  // The files are compared after their times are read, so that one which the user saves meanwhile counts as differing.
  const commit = (await inWorktree(['rev-parse', 'HEAD'])).stdout.trim();
  for (const path of await differingFrom(inCheckout, commit)) times.set(path, Date.now() / 1000);
  await pacedEach(times, ([path, time]) => {
    if (statOf(join(root, path))?.isFile()) utimesSync(join(root, path), time, time);
  });
  await inWorktree(['update-index', '-q', '--refresh'], { exitCodes: [0, 1] });
}
