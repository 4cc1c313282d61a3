import { readdirSync, readFileSync, statSync, type Dirent } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from './environment';
import { isFolder, isWithin, realPaths } from './paths';
import type { TerminalSpec } from './terminal';

/** Variables by which people move a toolchain's files out of their home, such as `GOMODCACHE` and `CARGO_HOME`. */
const MOVES_A_CACHE = /CACHE|_HOME$|STORE_DIR$|TARGET_DIR$|_PACKAGES$|^(GOPATH|DENO_DIR)$/i;
/** Merely looking at one of these can hang, or start a mount. */
const SLOW_FILE_SYSTEM = /^(fuse|autofs|cifs|smb|9p)/;
const MOST_FOLDERS = 200;

/**
 * The folders that a sandbox lays a private overlay on: the user's home, which holds the caches of every toolchain,
 * the folder around the project, which holds its siblings, and the caches that have been moved elsewhere.
 */
export function coveredFolders(spec: TerminalSpec, musterHome: string, environment: Environment): string[] {
  const home = homedir();
  const named = Object.entries(environment)
    .filter(([name]) => MOVES_A_CACHE.test(name))
    .flatMap(([, value]) => value.split(delimiter).filter((path) => isAbsolute(path)));
  const linked = entriesIn(home)
    .filter((entry) => entry.isSymbolicLink() && entry.name.startsWith('.'))
    .map(({ name }) => join(home, name));
  const moved = realPaths([...named, ...linked]).filter((path) => statSync(path).uid === process.getuid?.());

  // A sandbox replaces these with folders of its own.
  const replaced = realPaths(['/', '/tmp', '/var/tmp', '/run', tmpdir()]);
  const excluded = [spec.root, spec.original ?? spec.root, ...realPaths([musterHome])];
  const isWanted = (path: string): boolean =>
    isFolder(path) && !replaced.includes(path) && !excluded.some((folder) => isWithin(folder, path));
  const mounts = mountPoints();
  const split = (folder: string): string[] => {
    if (!isWanted(folder)) return [];
    // The kernel gives an ordinary user no overlay of a folder that has a mount below it.
    if (![...mounts.keys()].some((point) => point !== folder && isWithin(folder, point))) return [folder];
    return entriesIn(folder)
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(folder, name))
      .filter((path) => !SLOW_FILE_SYSTEM.test(mounts.get(path) ?? ''))
      .flatMap(split);
  };
  const all = new Set([...realPaths([home]), ...moved, dirname(spec.original ?? spec.root)].flatMap(split));
  const outermost = [...all].filter((path) => ![...all].some((other) => other !== path && isWithin(other, path)));
  return outermost.slice(0, MOST_FOLDERS);
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // A folder that the user cannot list holds nothing of theirs.
    return [];
  }
}

/** Each mount point of this machine, with its type of file system. */
function mountPoints(): Map<string, string> {
  const unescape = (path: string): string =>
    path.replaceAll(/\\([0-7]{3})/g, (_, code: string) => String.fromCodePoint(Number.parseInt(code, 8)));
  const lines = readFileSync('/proc/self/mounts', 'utf8').trim().split('\n');
  return new Map(lines.map((line) => line.split(' ')).map(([, point = '', type = '']) => [unescape(point), type]));
}
