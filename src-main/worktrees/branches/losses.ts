import { readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { BranchLosses } from '../../../src-shared/commands/branches';
import { realPath } from '../../common/real-path';
import type { Roots } from '../copies/copy-files';
import { namesIn } from '../files';
import { statOf } from '../paths';
import { isCache, kindOfFolder } from '../snapshots/ignored-kinds';
import { ALWAYS_IGNORED } from '../snapshots/listing';
import type { UserGit } from '../user-git/user-git';
import { type Found, walk } from '../walk';
import { listed, submodulesOf, uncommittedFiles } from './user-files';

const MOST_BYTES_COMPARED = 16 * 1024 ** 2;
/** A folder with more files of its own than this is named as a whole. */
const MOST_NAMED = 5;

/** Whether the user's checkout has the same at this path, be that a file, a link or nothing. */
async function isAlike({ checkout, root }: Roots, path: string): Promise<boolean> {
  const both = [join(root, path), join(checkout, path)] as const;
  const [own, theirs] = both.map(statOf);
  if (!own || !theirs) return !own && !theirs;
  if (own.isSymbolicLink() && theirs.isSymbolicLink()) return (await readlink(both[0])) === (await readlink(both[1]));
  if (!own.isFile() || !theirs.isFile() || own.size !== theirs.size || own.size > MOST_BYTES_COMPARED) return false;
  return (await readFile(both[0])).equals(await readFile(both[1]));
}

/** A copy keeps the time of its original, even where the paths in it were rewritten. */
function isCopy({ checkout }: Roots, { path, stats }: Found): boolean {
  const theirs = statOf(realPath(join(checkout, path)));
  return theirs !== undefined && Math.abs(Number(theirs.mtimeNs) / 1e6 - stats.mtimeMs) < 0.01;
}

/** Returns the files at or below these paths that only the worktree has. Dependencies and caches can be made again. */
async function ownFiles(roots: Roots, tops: readonly string[]): Promise<string[]> {
  const named = [];
  const matters = ({ name }: Pick<Found, 'name'>): boolean => !isCache(name) && !ALWAYS_IGNORED.includes(name);
  for (const top of tops.filter((path) => path.split('/').every((name) => matters({ name })))) {
    if ((await kindOfFolder(roots.root, top)) === 'dependency') continue;
    const own = [];
    for await (const found of walk(roots.root, top, matters)) {
      if (found.stats.isFile() && !isCopy(roots, found) && !(await isAlike(roots, found.path))) own.push(found.path);
      if (own.length > MOST_NAMED) break;
    }
    named.push(...(own.length > MOST_NAMED ? [`${top}/`] : own));
  }
  return named.sort();
}

/** Returns what exists only in the worktree. `git` runs at its top. */
export async function lossesIn(git: UserGit, roots: Roots, home: string): Promise<BranchLosses> {
  const { exitCode } = await git(['rev-parse', '--quiet', '--verify', 'HEAD'], { exitCodes: [0, 1, 128] });
  // Where git cannot tell what is committed, all that differs from the user's checkout counts as not committed.
  if (exitCode !== 0 || !statOf(join(roots.root, '.git'))) {
    const all = namesIn(roots.root).filter((name) => name !== '.git');
    return { uncommitted: await ownFiles(roots, all), ignored: [], stranded: [] };
  }
  const [changed, ignored, submodules, stranded] = await Promise.all([
    uncommittedFiles(git, roots.root, home),
    listed(git, ['ls-files', '--others', '--ignored', '--exclude-standard', '--directory']),
    submodulesOf(git),
    git(['rev-list', '--abbrev-commit', 'HEAD', '--not', '--branches', '--remotes', '--tags']),
  ]);
  const uncommitted = [];
  for (const path of changed) if (!(await isAlike(roots, path))) uncommitted.push(path);
  // An untracked folder is listed as a whole only if it is a repository, whose history no snapshot holds.
  const histories = changed.map((path) => `${path}/.git`).filter((path) => statOf(join(roots.root, path)));
  const unseen = await ownFiles(roots, [
    ...ignored.map((path) => path.replace(/\/$/, '')),
    ...submodules,
    ...histories,
  ]);
  return {
    uncommitted,
    ignored: [...new Set(unseen).difference(new Set(changed))],
    stranded: stranded.stdout.split('\n').filter(Boolean),
  };
}
