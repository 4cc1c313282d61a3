import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { existingPaths, macProgram } from '../../paths';
import { removeFolder, type TerminalFolder } from '../../private-folders';
import { runProgram } from '../../program';

/*
 * Apple's mktemp, xcrun, clang, Foundation and Java ignore TMPDIR, and ask the system for the user's folders under
 * /var/folders. Other programs keep sockets and caches there, so a run must not write to them. With this variable the
 * system answers with a sub-folder of each, which is how WebKit and Chromium keep their own processes apart.
 */
export const SUFFIX_VARIABLE = 'DIRHELPER_USER_DIR_SUFFIX';

const NAMES = ['DARWIN_USER_TEMP_DIR', 'DARWIN_USER_CACHE_DIR', 'DARWIN_USER_DIR'];

/** Returns the real paths of the user's folders. */
export async function findUserFolders(): Promise<string[]> {
  const file = macProgram('/usr/bin/getconf');
  const answers = await Promise.all(NAMES.map((name) => runProgram({ file, args: [name], env: {} })));
  return existingPaths(answers.filter(({ ok }) => ok).map(({ text }) => text));
}

/** Makes one run's sub-folders, and returns their common name and their paths. */
export function makeOwnFolders(
  userFolders: readonly string[],
  musterHome: string,
  { owner, path }: TerminalFolder,
): { suffix: string; paths: string[] } {
  const suffix = `${prefixOf(musterHome)}${basename(owner)}-${basename(path)}`;
  const paths = userFolders.map((dir) => join(dir, suffix));
  for (const dir of paths) mkdirSync(dir, { recursive: true, mode: 0o700 });
  return { suffix, paths };
}

/** Removes the sub-folders that processes of this home have left behind, by a crash or by quitting. */
export async function removeLeftFolders(userFolders: readonly string[], musterHome: string): Promise<void> {
  const prefix = prefixOf(musterHome);
  const isLeft = (name: string): boolean =>
    name.startsWith(prefix) &&
    !existsSync(join(musterHome, 'terminals', name.slice(prefix.length).replace(/-\d+$/, '')));
  for (const dir of userFolders)
    for (const name of readdirSync(dir).filter(isLeft)) await removeFolder(join(dir, name));
}

function prefixOf(musterHome: string): string {
  return `muster-${hash('sha256', musterHome).slice(0, 6)}`;
}
