import { accessSync, constants, existsSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, extname, isAbsolute, join, relative, sep } from 'node:path';
import { THIS_PLATFORM } from '../common/platform';

/** The endings in PATHEXT that start without the program that a file type is opened with, in Windows' own order. */
const STARTABLE = ['.com', '.exe', '.bat', '.cmd'];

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

/** Resolves the links on the way to a file, but not the file itself. */
export function placeOf(path: string): string {
  return join(existingPath(dirname(path)) ?? dirname(path), basename(path));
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

export function expandHome(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** Returns a path and all the folders above it. */
export function lineage(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...lineage(dirname(path))];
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

/** Returns the folders of a PATH, without those that depend on the current folder. Windows allows quotes around one. */
export function searchPath(path = process.env.PATH ?? ''): string[] {
  return path
    .split(delimiter)
    .map((dir) => dir.replace(/^"(.*)"$/, '$1'))
    .filter((dir) => isAbsolute(dir));
}

/** Finds a program that can be started without a shell. */
export function findProgram(name: string, dirs = searchPath(), platform = THIS_PLATFORM): string | null {
  if (platform === 'win32') return findOnWindows([`${name}.exe`], dirs);
  return dirs.map((dir) => join(dir, name)).find(canRun) ?? null;
}

/** Finds what a user means by a command. On Windows that may be a script such as `npx.cmd`, which needs cmd.exe. */
export function findCommand(name: string, dirs = searchPath(), platform = THIS_PLATFORM): string | null {
  if (platform !== 'win32') return findProgram(name, dirs, platform);
  const isWhole = STARTABLE.includes(extname(name).toLowerCase());
  return findOnWindows(isWhole ? [name] : STARTABLE.map((ending) => name + ending), dirs);
}

/** Prefers the system's own copy of a program, because an agent may be able to write to a folder on the PATH. */
export function findSystemProgram(name: string): string | null {
  return findProgram(name, ['/usr/bin', '/bin', ...searchPath()]);
}

/** Returns the path of one of macOS's own programs. Tests on other systems replace this, to run a stand-in. */
export function macProgram(path: string): string {
  return path;
}

/** A program from the Store is an alias in WindowsApps that `stat` cannot follow, though `access` finds it. */
function findOnWindows(names: readonly string[], dirs: readonly string[]): string | null {
  const isThere = (path: string): boolean => {
    try {
      accessSync(path);
      return !isFolder(path);
    } catch {
      return false;
    }
  };
  return dirs.flatMap((dir) => names.map((name) => join(dir, name))).find(isThere) ?? null;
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
