import { readdirSync, readFileSync, statSync, type Dirent } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../environment';
import { isFolder, isWithin, existingPath, existingPaths } from '../paths';
import type { TerminalSpec } from '../terminal';

/** Matches the variables that move a toolchain's files out of the user's home, such as `GOMODCACHE`, `CARGO_HOME`. */
const MOVES_A_CACHE = /CACHE|_HOME$|STORE_DIR$|TARGET_DIR$|_PACKAGES$|^(GOPATH|DENO_DIR)$/i;
const COMMON_CACHES =
  '.cache .npm .yarn .bun .cargo .m2 .gradle go .local/state .local/share/pnpm .local/share/uv .config/go'.split(' ');
const OTHER_CACHES = (
  '.rustup .nvm .pyenv .asdf .deno .node-gyp .pnpm-store .ivy2 .sbt .kotlin .konan .android .nuget .dotnet .gem .bundle ' +
  '.composer .pub-cache .hex .mix .stack .cabal .ccache .conan2 .local/share/mise .local/share/virtualenvs ' +
  '.local/share/kotlin .local/share/NuGet .local/share/gem'
).split(' ');
/** Merely looking at a folder on one of these file systems can hang, or start a mount. */
const SLOW_FILE_SYSTEM = /^(fuse|autofs|cifs|smb|9p)/;
const MOST_FOLDERS = 200;

/**
 * Returns the folders on which a sandbox lays a private overlay: the user's home, which holds every toolchain's caches,
 * the project's parent, which holds its siblings, and the caches that have been moved elsewhere.
 */
export function coveredFolders(spec: TerminalSpec, musterHome: string, environment: Environment): string[] {
  const home = homedir();
  const linked = entriesIn(home)
    .filter((entry) => entry.isSymbolicLink() && entry.name.startsWith('.'))
    .map(({ name }) => join(home, name));
  const moved = ownFolders([...namedCaches(environment), ...linked]);

  // A sandbox replaces these with folders of its own.
  const replaced = existingPaths(['/', '/tmp', '/var/tmp', '/run', tmpdir()]);
  const excluded = [spec.root, spec.original ?? spec.root, ...existingPaths([musterHome])];
  const isWanted = (path: string): boolean =>
    isFolder(path) && !replaced.includes(path) && !excluded.some((dir) => isWithin(dir, path));
  const mounts = mountPoints();
  const split = (dir: string): string[] => {
    if (!isWanted(dir)) return [];
    // The kernel gives an ordinary user no overlay of a folder that has a mount below it.
    if (![...mounts.keys()].some((point) => point !== dir && isWithin(dir, point))) return [dir];
    return entriesIn(dir)
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(dir, name))
      .filter((path) => !SLOW_FILE_SYSTEM.test(mounts.get(path) ?? ''))
      .flatMap(split);
  };
  const all = new Set(
    [...existingPaths([home]), ...moved, dirname(spec.checkout ?? spec.original ?? spec.root)].flatMap(split),
  );
  const outermost = [...all].filter((path) => ![...all].some((other) => other !== path && isWithin(other, path)));
  return outermost.slice(0, MOST_FOLDERS);
}

/** Returns the folders in which toolchains keep what they can fetch or make again. The common ones need not exist. */
export function toolchainCaches(environment: Environment): string[] {
  const home = existingPath(homedir()) ?? homedir();
  const common = COMMON_CACHES.map((name) => existingPath(join(home, name)) ?? join(home, name));
  const others = ownFolders([...OTHER_CACHES.map((name) => join(home, name)), ...namedCaches(environment)]);
  return [...new Set([...common, ...others])].filter((path) => !isWithin(path, home));
}

function namedCaches(environment: Environment): string[] {
  return Object.entries(environment)
    .filter(([name]) => MOVES_A_CACHE.test(name) && !/^XDG_(CONFIG|DATA)_HOME$/.test(name))
    .flatMap(([, value]) => value.split(delimiter).filter((path) => isAbsolute(path)));
}

function ownFolders(paths: readonly string[]): string[] {
  return existingPaths(paths).filter((path) => isFolder(path) && statSync(path).uid === process.getuid?.());
}

function entriesIn(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    // A folder that the user cannot list holds nothing of theirs.
    return [];
  }
}

/** Maps each mount point of this machine to its type of file system. */
export function mountPoints(): Map<string, string> {
  const unescape = (path: string): string =>
    path.replaceAll(/\\([0-7]{3})/g, (_, code: string) => String.fromCodePoint(Number.parseInt(code, 8)));
  const lines = readFileSync('/proc/self/mounts', 'utf8').trim().split('\n');
  return new Map(lines.map((line) => line.split(' ')).map(([, point = '', type = '']) => [unescape(point), type]));
}
