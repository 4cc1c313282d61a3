import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import type { Platform } from '../../common/platform';
import type { Environment } from '../environment';
import type { ShellContext } from '../launcher';
import { isFolder } from '../paths';
import type { Mount } from '../sandboxes/project-mounts';

/**
 * Returns a path as a container sees it. On Windows every drive and server is a folder in `/mnt`, so a relative path
 * leads to the same file on both sides. Elsewhere the path stays as it is.
 */
export function insidePath(platform: Platform, path: string): string {
  if (platform !== 'win32') return path;
  const way = path
    .replaceAll('\\', '/')
    .replace(/^(\/\/\?\/(UNC\/)?|\/+)/i, '')
    .replace(/^([a-z]):/i, (_, drive: string) => drive.toLowerCase());
  return `/mnt/${way}`;
}

/**
 * In a linked worktree, such as a branch's, `.git` is a file that names the repository by a path of Windows. This
 * returns a mount that covers it with a translation, or null if there is nothing to translate.
 */
export function translatedGitFile({ platform, folder }: ShellContext, project: string): Mount | null {
  if (platform !== 'win32') return null;
  let top = project;
  while (!existsSync(join(top, '.git')) && dirname(top) !== top) top = dirname(top);
  const target = join(top, '.git');
  const named = existsSync(target) && !isFolder(target) && /^gitdir: (.+)/.exec(readFileSync(target, 'utf8'))?.[1];
  if (!named) return null;
  // A shared container outlasts the terminal that starts it, and so the file is not kept in that terminal's folder.
  const source = join(folder.owner, `git-${randomBytes(6).toString('hex')}`);
  writeFileSync(source, `gitdir: ${insidePath(platform, resolve(top, named))}\n`);
  return { access: 'read', source, target };
}

/**
 * On Windows a worktree names the user's objects by a relative path. That cannot lead to another drive, nor on to the
 * objects that the user's repository borrows in turn, so git is given those in a variable.
 */
export function distantObjects({ platform, spec }: ShellContext): Environment {
  const folders = platform === 'win32' ? spec.readable.filter((path) => basename(path) === 'objects') : [];
  const distant = folders.filter((path, index) => index > 0 || parse(path).root !== parse(spec.root).root);
  if (distant.length === 0) return {};
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: distant.map((path) => insidePath(platform, path)).join(':') };
}
