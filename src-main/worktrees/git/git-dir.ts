import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { removeFolder } from '../../common/held-files';
import { statOf } from '../paths';

/** These commands only answer questions, but expand a sparse index to do so, and then write its trees. */
const EXPANDING = new Set(['ls-files', 'check-attr', 'check-ignore']);

/** Returns the folder that holds a repository's HEAD and index. For a submodule, `.git` is a file that names it. */
export function gitDirOf(root: string): string {
  const dotGit = join(root, '.git');
  if (!statOf(dotGit)?.isFile()) return dotGit;
  return resolve(root, /^gitdir: (.*)/.exec(readFileSync(dotGit, 'utf8'))?.[1] ?? '.git');
}

export function mayBeSparse(root: string): boolean {
  return existsSync(join(gitDirOf(root), 'info', 'sparse-checkout'));
}

export function usesSpareFolder(root: string, args: readonly string[], env: Record<string, string> = {}): boolean {
  const command = args.find((arg, index) => arg !== '-c' && args[index - 1] !== '-c') ?? '';
  return EXPANDING.has(command) && !env.GIT_DIR && !env.GIT_OBJECT_DIRECTORY && mayBeSparse(root);
}

/**
 * Keeps a question from writing to the `.git` of a sparse checkout at `root`: with the returned variables, git writes
 * its objects to a temporary folder. Returns null where nothing would be written, or `env` already says where.
 */
export function spareObjectFolder(
  root: string,
  args: readonly string[],
  env: Record<string, string> = {},
): ({ env: Record<string, string> } & AsyncDisposable) | null {
  if (!usesSpareFolder(root, args, env)) return null;
  const gitDir = gitDirOf(root);
  const link = join(gitDir, 'commondir');
  const objects = resolve(gitDir, existsSync(link) ? readFileSync(link, 'utf8').trimEnd() : '.', 'objects');
  const folder = mkdtempSync(join(tmpdir(), 'muster-objects-'));
  mkdirSync(join(folder, 'info'));
  writeFileSync(join(folder, 'info', 'alternates'), `${objects}\n`);
  return { env: { GIT_OBJECT_DIRECTORY: folder }, [Symbol.asyncDispose]: () => removeFolder(folder) };
}
