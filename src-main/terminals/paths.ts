import { accessSync, constants, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative, sep } from 'node:path';

/**
 * Whether `path` is `dir` or lies in it, for resolved paths. It compares only text, because a sandbox compares its
 * mounts pair by pair: for 150 of them, `contains` would add about 100 ms to the start of every run.
 */
export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir.endsWith(sep) ? dir : dir + sep);
}

/** The path with no links in it, or null if nothing can be reached there. */
export function existingPath(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch {
    return null;
  }
}

export function existingPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => existingPath(path) ?? []))];
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Makes a folder in `root`, unless a link or a file is in the way: a link there could lead anywhere. */
export function makeFolderWithin(root: string, dir: string): boolean {
  if (!isWithin(root, dir)) return false;
  let path = root;
  for (const name of relative(root, dir).split(sep)) {
    path = join(path, name);
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) mkdirSync(path);
    else if (!found.isDirectory()) return false;
  }
  return true;
}

export function searchPath(path = process.env.PATH ?? ''): string[] {
  return path.split(delimiter).filter((dir) => isAbsolute(dir));
}

export function findProgram(name: string, dirs = searchPath()): string | null {
  return dirs.map((dir) => join(dir, process.platform === 'win32' ? `${name}.exe` : name)).find(canRun) ?? null;
}

/** The system's own copy comes first: a folder on the PATH may be one that an agent can write to. */
export function findSystemProgram(name: string): string | null {
  return findProgram(name, ['/usr/bin', '/bin', ...searchPath()]);
}

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return !isFolder(path);
  } catch {
    return false;
  }
}
