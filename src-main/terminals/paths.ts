import { accessSync, constants, existsSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative, sep } from 'node:path';

/**
 * Whether `path` is `dir` or lies in it. Both must be resolved, since only their text is compared. A sandbox compares
 * its mounts pair by pair, and for 150 mounts `contains` would add about 100 ms to the start of every run.
 */
export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir.endsWith(sep) ? dir : dir + sep);
}

/** Returns the path with its links resolved, or null if nothing can be reached there. */
export function existingPath(path: string): string | null {
  try {
    // A sandbox asks for a hundred paths, most of which are missing, and an error costs several times as much as a look.
    return existsSync(path) ? realpathSync.native(path) : null;
  } catch {
    return null;
  }
}

export function existingPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => existingPath(path) ?? []))];
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}

/** Makes a folder in `root`. Returns false if a file is in the way, or a link, which could lead anywhere. */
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

/** Prefers the system's own copy of a program, because an agent may be able to write to a folder on the PATH. */
export function findSystemProgram(name: string): string | null {
  return findProgram(name, ['/usr/bin', '/bin', ...searchPath()]);
}

function canRun(path: string): boolean {
  if (!existsSync(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return !isFolder(path);
  } catch {
    return false;
  }
}
