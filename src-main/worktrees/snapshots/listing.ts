import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pacedEach } from '../../common/pacing';
import { isFinderFile } from '../../common/path-names';
import { within } from '../../common/within';
import { STAGING_PREFIX } from '../apply/staging';
import { fields, git } from '../git/git';
import { isRepository } from '../layout';
import { exactPattern, isUnder, prober, toText, type GitPath } from '../paths';
import type { Store } from '../store/store';
import { LIMITS, tooLarge, tooWide } from './size-limits';

/** People usually keep a project's virtual environment in one of these folders. */
export const VENV_FOLDERS = ['.venv', 'venv', 'env'];

/** Every project ignores these, so that a folder with no `.gitignore` does not have its dependencies copied and landed. */
export const ALWAYS_IGNORED = ['node_modules', '.venv', `${STAGING_PREFIX}*`];

/**
 * Returns those rules, and one for a virtual environment by any usual name. Before 3.13, Python's own do not ignore
 * themselves. As part of a snapshot, such an environment's pip would install in the user's from any worktree.
 */
export function alwaysIgnoredIn(root: string): string[] {
  const environments = VENV_FOLDERS.filter((name) => existsSync(join(root, name, 'pyvenv.cfg')));
  return [...ALWAYS_IGNORED, ...environments.map(exactPattern)];
}

/** Each file that the user sees, and whether their git tracks it. */
export type Listing = Map<GitPath, boolean>;

async function askGit(store: Store, dir: string, isNested: boolean, signal: AbortSignal): Promise<string> {
  const home = within(dir, store.home.dir);
  const excludes = [...alwaysIgnoredIn(dir), ...(home ? [exactPattern(home)] : [])].map(
    (pattern) => `--exclude=${pattern}`,
  );
  const args = ['ls-files', '-z', '-t', '--stage', '--others', '--exclude-standard', ...excludes];
  if (isRepository(dir)) {
    // A nested repository may be broken, as a submodule is once its repository is gone. Its files are still the user's.
    const { exitCode, stdout } = await git(args, { cwd: dir, signal, exitCodes: isNested ? [0, 128] : [0] });
    if (exitCode === 0) return stdout;
  }
  const env = { GIT_DIR: store.dir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: join(store.dir, 'no-index') };
  return (await git(args, { cwd: dir, signal, env })).stdout;
}

/** Lists a project by its own ignore rules, and each submodule and nested repository by theirs. */
export async function listProject(store: Store, root: string): Promise<Listing> {
  const listing: Listing = new Map();
  const hidden = store.home.pathsIn(root);
  const probe = prober(root);
  const signal = AbortSignal.timeout(LIMITS.listingSeconds * 1000);
  const visit = async (folder: GitPath): Promise<void> => {
    const nested = new Set<GitPath>();
    const add = (field: string): void => {
      const isTracked = !field.startsWith('?');
      const path = folder + field.slice(isTracked ? field.indexOf('\t') + 1 : 2);
      if (isUnder(path, hidden) || (!isTracked && store.home.platform === 'darwin' && isFinderFile(path))) return;
      if (path.endsWith('/')) nested.add(path);
      else if (isTracked && field.startsWith('160000', 2) && probe(path)?.isDirectory()) nested.add(`${path}/`);
      // What a sparse checkout leaves out must not count against the limit.
      else if (!field.startsWith('S') || probe(path)) listing.set(path, isTracked);
    };
    await pacedEach(fields(await askGit(store, join(root, toText(folder)), folder !== '', signal)), add);
    await Promise.all([...nested].map(visit));
  };
  try {
    await visit('');
  } catch (error) {
    if (!signal.aborted) throw error;
    throw await tooWide(root, `Listing ${root} takes more than ${LIMITS.listingSeconds} seconds.`);
  }
  if (listing.size <= LIMITS.files) return listing;
  throw tooLarge(
    root,
    'files',
    listing.keys().map((path) => [path, 1]),
  );
}
