import { existsSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfThere } from '../files';
import { fields } from '../git/git';
import { exactPattern, isUnder, located, toText, type Layout } from '../paths';
import type { Store, Tracked } from '../store/store';

const INCLUDE_FILE = '.worktreeinclude';
/** A command line on Windows holds 32,767 characters, and a path there is seldom longer than 260. */
const PATHS_PER_COMMAND = 100;

/** The files at or below these ignored paths that a `.worktreeinclude` lists. */
export async function includedAmong(
  store: Store,
  layout: Layout,
  on: Tracked,
  candidates: readonly string[],
): Promise<string[]> {
  if (![layout.root, layout.dir].some((dir) => existsSync(join(dir, INCLUDE_FILE)))) return [];
  const hidden = store.home.pathsIn(layout.root);
  const included = [];
  for (let start = 0; start < candidates.length; start += PATHS_PER_COMMAND) {
    const paths = candidates.slice(start, start + PATHS_PER_COMMAND);
    const { stdout } = await store.git(
      ['ls-files', '-z', '--others', '--ignored', `--exclude-per-directory=${INCLUDE_FILE}`, '--', ...paths],
      { on, env: { GIT_LITERAL_PATHSPECS: '1' } },
    );
    included.push([...fields(stdout)].filter((path) => !path.endsWith('/') && !isUnder(path, hidden)).map(toText));
  }
  return included.flat();
}

export async function addIncludes(dir: string, paths: readonly string[]): Promise<void> {
  const file = join(dir, INCLUDE_FILE);
  const text = (await readIfThere(file))?.toString() ?? '';
  const known = new Set(text.split(/\r?\n/));
  const inside = paths.flatMap((path) => located({ root: dir, dir, prefix: '' }, [path]).slice(0, 1));
  const lines = [...new Set(inside.map((path) => exactPattern(toText(path))))].filter((line) => !known.has(line));
  if (lines.length > 0) await appendFile(file, `${/[^\n]$/.test(text) ? '\n' : ''}${lines.join('\n')}\n`);
}
