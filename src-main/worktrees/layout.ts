import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { realPath } from '../common/real-path';
import { within } from '../common/within';
import { readIfThere, writeWholeSynced } from './files';
import { git, gone } from './git/git';
import type { Home } from './home';
import { statOf, type Layout } from './paths';
import { hasSoundChecksum } from './store/object-files';
import type { Store } from './store/store';

/** Whether the folder is the user's home or holds it, as a drive's top does. */
export function isTooBroad(dir: string): boolean {
  return dirname(dir) === dir || within(dir, realPath(homedir())) !== null;
}

export function isRepository(dir: string): boolean {
  const dotGit = join(dir, '.git');
  return existsSync(join(dotGit, 'HEAD')) || (statOf(dotGit)?.isFile() ?? false);
}

/** The top of the repository that a folder is a part of, or the folder itself. */
export async function findRoot(home: Home, dir: string): Promise<string> {
  let top = dir;
  while (!isRepository(top)) {
    top = dirname(top);
    // A repository of dotfiles, or one around the app's home, is not what the user opened.
    if (isTooBroad(top) || top === home.dir) return dir;
  }
  if (top === dir) return dir;
  const { exitCode } = await git(['check-ignore', '--quiet', '--', `./${within(top, dir)}`], {
    cwd: top,
    exitCodes: [0, 1],
  });
  return exitCode === 0 ? dir : top;
}

/** The prefix is stored twice. Earlier releases read only the plain file, where an empty prefix looks like a lost one. */
function prefixFiles(store: Store): { plain: string; marked: string } {
  return { plain: join(store.dir, 'prefix'), marked: join(store.dir, 'place') };
}

/** Returns the way from the top of the folder's repository to the folder, as it is today. */
async function presentPrefix(store: Store, dir: string): Promise<string> {
  return within(await findRoot(store.home, dir), dir) ?? '';
}

/** Returns the store's prefix, or null if it has none yet. A prefix that a loss of power spoiled is worked out again. */
export async function recordedPrefix(store: Store, dir: string): Promise<string | null> {
  const files = prefixFiles(store);
  const [plain, marked] = await Promise.all(
    [files.plain, files.marked].map(async (file) => (await readIfThere(file))?.toString()),
  );
  if (plain === undefined && marked === undefined) return null;
  const fits = (prefix: string): boolean => prefix === '' || dir.replaceAll(sep, '/').endsWith(`/${prefix}`);
  if (marked?.startsWith('/') && fits(marked.slice(1))) return marked.slice(1);
  if (plain && fits(plain)) return plain;
  const now = await presentPrefix(store, dir);
  const index = join(store.dir, 'index');
  if (now === '' || !(await hasSoundChecksum(index))) return now;
  // The repository around the folder may be newer than the store. The paths of the last snapshot tell.
  const listing = { on: { root: store.dir, index }, env: { GIT_LITERAL_PATHSPECS: '1' } };
  return (await store.git(['ls-files', '--', `${now}/`], listing)).stdout ? now : '';
}

export async function recordPrefix(store: Store, prefix: string): Promise<void> {
  const { plain, marked } = prefixFiles(store);
  const record = async (file: string, text: string): Promise<void> => {
    if ((await readIfThere(file))?.toString() !== text) await writeWholeSynced(file, text);
  };
  await Promise.all([record(marked, `/${prefix}`), record(plain, prefix)]);
}

export function layoutAt(dir: string, prefix: string): Layout {
  return { dir, prefix, root: resolve(dir, prefix.replaceAll(/[^/]+/g, '..')) };
}

/** A store's layout is decided once, so that all its trees start from the same root, whatever `git init` does later. */
export async function layoutOf(store: Store, dir: string): Promise<Layout> {
  const recorded = await recordedPrefix(store, dir);
  if (recorded === null && !existsSync(dir)) throw gone(dir);
  const prefix = recorded ?? (await presentPrefix(store, dir));
  await recordPrefix(store, prefix);
  return layoutAt(dir, prefix);
}
