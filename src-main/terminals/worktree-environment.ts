import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Platform } from '../common/platform';
import { realPath } from '../common/real-path';
import { contains, within } from '../common/within';
import type { Environment } from './environment';
import type { Launcher } from './launcher';
import type { TerminalSpec } from './terminal';

/** These say where packages are found or installed. npm reads its own in either case. */
const NAMES_PACKAGES =
  /^(PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|USERBASE)|UV_(PROJECT_ENVIRONMENT|PYTHON)|NODE_PATH|npm_config_(local_)?prefix|GEM_(HOME|PATH)|BUNDLE_(PATH|GEMFILE)|CARGO_TARGET_DIR|GOBIN)$/i;

/** Each of these may name an environment for a package manager to install in. */
const NAMES_TARGET = /^(VIRTUAL_ENV|UV_(PROJECT_ENVIRONMENT|PYTHON))$/i;
/** With one of these, `uv pip` installs in the first Python on the PATH. */
const UV_SYSTEM = /^UV_(PIP_)?SYSTEM_PYTHON$/i;

/** Returns a terminal's variables. They differ from the user's only for a local worktree that is seen at its own path. */
export function environmentFor(
  environment: Environment,
  spec: TerminalSpec,
  { confined, mountsBorrowed }: Pick<Launcher, 'confined' | 'mountsBorrowed'>,
  platform: Platform,
): Environment {
  if (spec.original === null || spec.backend.kind !== 'local' || mountsBorrowed) return environment;
  const led = ledToWorktree(environment, spec);
  return confined ? led : withInstallsGuarded(led, spec, platform);
}

/**
 * The user may have started Muster with their project's environment activated, and a bare `pip` or `pytest` would then
 * work on their own copy of the project.
 */
function ledToWorktree(environment: Environment, { root, original, checkout }: TerminalSpec): Environment {
  const tops = [original, checkout].filter((top) => typeof top === 'string');
  const led = (path: string, mustExist: boolean): string => {
    if (!isAbsolute(path)) return path;
    const ways = [path, realPath(path)].flatMap((spelt) => tops.map((top) => within(top, spelt)));
    const own = ways.flatMap((way) => (way === null ? [] : join(root, way)))[0];
    return own !== undefined && (!mustExist || existsSync(own)) ? own : path;
  };
  const entries = Object.entries(environment).map(([name, value]): [string, string] => {
    if (!NAMES_PACKAGES.test(name)) return [name, value];
    // A folder of tools that the worktree lacks is still of use where it is.
    const paths = value.split(delimiter).map((path) => led(path, name.toUpperCase() === 'PATH'));
    return [name, paths.join(delimiter)];
  });
  return Object.fromEntries(entries);
}

/**
 * Keeps package managers off the user's packages outside the project, for a worktree that nothing confines. A variable
 * that the user has set themselves wins, unless it leads an install to one of their environments.
 */
function withInstallsGuarded(environment: Environment, { root, cwd }: TerminalSpec, platform: Platform): Environment {
  const isUsers = (path = ''): boolean => isAbsolute(path) && !contains(root, path);
  const leadsOut = ([name, value]: [string, string]): boolean => {
    // `UV_PYTHON` may also name a plain Python, of which uv makes the worktree's environment.
    const isEnvironment = name.toUpperCase() !== 'UV_PYTHON' || isInEnvironment(value);
    return UV_SYSTEM.test(name) || (NAMES_TARGET.test(name) && isUsers(value) && isEnvironment);
  };
  const dirs = environment.PATH?.split(delimiter) ?? [];
  const plainDirs = dirs.filter((dir) => !(isUsers(dir) && isInEnvironment(dir)));
  const noHardLinks = {
    npm_config_package_import_method: 'clone-or-copy',
    pnpm_config_package_import_method: 'clone-or-copy',
  };
  return {
    // The system's Python and a conda environment are no virtual environments to pip.
    PIP_REQUIRE_VIRTUALENV: '1',
    // The user's environment stays on the PATH, so that its programs run, but its pip installs in the worktree.
    ...(isUsers(environment.VIRTUAL_ENV) && { PIP_PYTHON: join(cwd, '.venv') }),
    // Where the worktree has no environment, `uv pip` would take the one that is first on the PATH.
    ...(plainDirs.length < dirs.length && { UV_PYTHON_SEARCH_PATH: plainDirs.join(delimiter) }),
    // An edit to a hard-linked file would reach the user's store, and each of their projects that has the package.
    ...(platform !== 'darwin' && { UV_LINK_MODE: 'copy' }),
    // npm warns of a setting that it does not know, so only pnpm's projects get this one.
    ...([root, cwd].some((dir) => existsSync(join(dir, 'pnpm-lock.yaml'))) && noHardLinks),
    ...Object.fromEntries(Object.entries(environment).filter((entry) => !leadsOut(entry))),
    // uv prefers an active conda environment even to the project's own, unless it has this name.
    ...(isUsers(environment.CONDA_PREFIX) && { CONDA_DEFAULT_ENV: 'base' }),
  };
}

/** Whether a path is a virtual environment, its folder of programs, or one of those programs. */
function isInEnvironment(path: string): boolean {
  const programs = /^(bin|Scripts)$/i.test(basename(path)) ? path : dirname(path);
  return [path, dirname(programs)].some((dir) => existsSync(join(dir, 'pyvenv.cfg')));
}
