import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { isFolder, isWithin, makeFolderWithin, existingPath, existingPaths } from '../paths';
import type { Borrowed, TerminalSpec } from '../terminal';

export interface Mount {
  access: 'read' | 'write';
  source: string;
  target: string;
}

export function inPlace(access: Mount['access'], path: string): Mount {
  return { access, source: path, target: path };
}

/** Whether the worktree can be mounted over the user's folder. It cannot if that holds it, or the user's home. */
function canCover({ root, original }: TerminalSpec): boolean {
  const needed = [root, existingPath(homedir()) ?? root];
  return original !== null && isFolder(original) && !needed.some((path) => isWithin(original, path));
}

/**
 * Returns the path at which a confined shell sees a path of its worktree. If borrowed folders can be mounted, the
 * worktree replaces the user's folder, so `../sibling`, editable installs and cached paths work as they do for the
 * user.
 */
export function seenAt(spec: TerminalSpec, mountsBorrowed: boolean, path: string): string {
  return spec.original !== null && mountsBorrowed && canCover(spec)
    ? join(spec.original, relative(spec.root, path))
    : path;
}

/** Returns the borrowed folders that still exist, and whose path in the worktree no link has taken. */
export function mountable({ root, borrowed }: TerminalSpec): Borrowed[] {
  return borrowed.filter(({ source, target }) => isFolder(source) && makeFolderWithin(root, target));
}

/** Returns the folder that takes the writes to a borrowed folder. */
export function upperOf({ target, writes }: Borrowed): string {
  return writes ?? target;
}

/** Returns the mounts that show a confined terminal its project, apart from the borrowed folders. `files` holds `root`'s. */
export function projectMounts(spec: TerminalSpec, mountsBorrowed: boolean, files = spec.root): Mount[] {
  const { root, original } = spec;
  const readable = existingPaths(spec.readable).filter((path) => !isWithin(root, path));
  const own: Mount = { access: 'write', source: files, target: root };
  const mounts = [own, ...readable.map((path) => inPlace('read', path))];
  if (original === null) {
    // Only a folder that exists can be mounted read-only, so each repository gets a hooks folder first.
    for (const repository of repositoriesIn(join(root, '.git'))) makeFolderWithin(root, join(repository, 'hooks'));
    return [...outerRepository(root).map((path) => inPlace('read', path)), ...mounts, ...gitMounts(root)];
  }
  if (!isFolder(original)) return mounts;

  if (mountsBorrowed) {
    const dir = seenAt(spec, true, root);
    const lent = spec.readable.flatMap((target): Mount[] => {
      const source = existingPath(target);
      return source && !isWithin(dir, target) ? [{ access: 'read', source, target }] : [];
    });
    const beside = dir === original ? [] : [inPlace('read', original)];
    // A branch's run must not find the user's own checkout, with its secrets and its other code, any more than other runs do.
    const { checkout = null } = spec;
    const overCheckout =
      checkout !== null && canCover({ ...spec, original: checkout }) ? [{ ...own, target: checkout }] : [];
    return [...beside, { ...own, target: dir }, ...overCheckout, ...lent];
  }

  // Scripts that name the user's folder must find the worktree's code there, and links must still find their targets.
  const isMirrored =
    spec.borrowed.length === 0 &&
    canCover(spec) &&
    readable.every((path) => !isWithin(original, path) || makeFolderWithin(root, join(root, relative(original, path))));
  return [{ access: 'read', source: isMirrored ? root : original, target: original }, ...mounts];
}

/**
 * Returns the git folders that lie outside the project, as for a sub-folder, a submodule or a linked worktree. They
 * must be read-only, or a commit would go to an overlay and only seem to have worked.
 */
export function outerRepository(root: string): string[] {
  let top = root;
  while (!existsSync(join(top, '.git')) && dirname(top) !== top) top = dirname(top);
  return gitFoldersOf(top).filter((path) => !isWithin(root, path));
}

/** Returns a checkout's own git folder and, for a linked worktree, the one that it shares with the others. */
function gitFoldersOf(top: string): string[] {
  const named = (dir: string, file: string): string => {
    const path = join(dir, file);
    if (!existsSync(path) || isFolder(path)) return path;
    return resolve(dir, readFileSync(path, 'utf8').replace('gitdir:', '').trim());
  };
  const own = named(top, '.git');
  return existingPaths([own, named(own, 'commondir')]);
}

/** Makes git's hooks and config read-only, since they run code outside the sandbox when the user next runs git. */
export function gitMounts(root: string): Mount[] {
  const git = join(root, '.git');
  if (!existsSync(git)) return [];
  const guarded = [...(isFolder(git) ? guardedIn(git) : [git]), ...hooksPathIn(root)];
  const mounts = existingPaths(guarded).map((path) => inPlace('read', path));
  // A mount point cannot be renamed, and so cannot be swapped for a copy with other hooks.
  if (isFolder(git)) mounts.unshift(inPlace('write', existingPath(git) ?? git));
  return mounts.filter(({ target }) => target !== root && isWithin(root, target));
}

/** Returns a stamp that changes when a repository appears or git replaces its config, which drops the mount on it. */
export function gitGuardsVersion({ root, original }: TerminalSpec): string {
  const guards = original === null ? gitMounts(root) : [];
  const versions = guards.map(({ target }) => {
    const stats = statSync(target, { throwIfNoEntry: false });
    return [target, stats?.ino, stats?.isFile() && stats.ctimeMs];
  });
  return JSON.stringify(versions);
}

function guardedIn(git: string): string[] {
  return repositoriesIn(git).flatMap((dir) => ['hooks', 'config', 'config.worktree'].map((name) => join(dir, name)));
}

/** Returns a git folder and those of its submodules, whose names may hold slashes. */
function repositoriesIn(dir: string): string[] {
  if (!isFolder(dir)) return [];
  if (existsSync(join(dir, 'HEAD'))) return [dir, ...repositoriesIn(join(dir, 'modules'))];
  const folders = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders.flatMap(({ name }) => repositoriesIn(join(dir, name)));
}

function hooksPathIn(root: string): string[] {
  return existingPaths(gitFoldersOf(root).map((dir) => join(dir, 'config'))).flatMap((config) => {
    const path = /^\s*hooksPath\s*=\s*"?([^"\r\n]+)/im.exec(readFileSync(config, 'utf8'))?.[1];
    return path ? resolve(root, path.trim()) : [];
  });
}
