import { hash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import type { Environment } from '../environment';
import type { ShellContext } from '../launcher';
import type { TerminalSpec } from '../terminal';

/** Each variable, with its sub-folder of the cache. The tools make these folders when they need them. */
const CACHES = {
  XDG_CACHE_HOME: '',
  npm_config_cache: 'npm',
  npm_package_config_node_gyp_devdir: 'node-gyp',
  pnpm_config_store_dir: 'pnpm-store',
  YARN_CACHE_FOLDER: 'yarn',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  CARGO_HOME: 'cargo',
  GOCACHE: 'go-build',
  GOMODCACHE: 'go-mod',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
  DOTNET_CLI_HOME: 'dotnet',
  COMPOSER_CACHE_DIR: 'composer',
};

/** These programs are installed in the user's cache, and are too large to fetch again for each project. */
const INSTALLED_IN_CACHE = ['ms-playwright', 'Cypress', 'pypoetry/virtualenvs'];

/** Returns the folder that holds each project's cache. */
export function cachesFolder(musterHome: string): string {
  return join(musterHome, 'caches');
}

/** Returns the path of a project's cache, which need not exist. */
export function cachePath(musterHome: string, { checkout, original, root }: TerminalSpec): string {
  return join(cachesFolder(musterHome), hash('sha256', checkout ?? original ?? root).slice(0, 16));
}

/**
 * Points package managers at a cache that all the runs of one project share. The cache lasts, so only the first run
 * finds it empty. This serves a sandbox without overlays, in which the user's own caches are read-only.
 */
export function lastingCaches(
  musterHome: string,
  { platform, spec, environment }: ShellContext,
): { folder: string; variables: Environment } {
  const path = cachePath(musterHome, spec);
  // Only a new cache is written to here. Later the shells control it, and it may hold links that lead anywhere.
  // On macOS these programs are elsewhere, and Cargo's settings come with the clone of its cache.
  if (mkdirSync(path, { recursive: true }) && platform !== 'darwin') linkInstalled(path, environment);
  const folder = realpathSync.native(path);
  return { folder, variables: cacheVariables(folder, environment.MAVEN_OPTS) };
}

/** Returns the variables that point package managers at a folder. No system with a sandbox has other separators. */
export function cacheVariables(folder: string, mavenOptions = ''): Environment {
  const caches = Object.entries(CACHES).map(([name, dir]) => [name, posix.join(folder, dir)] as const);
  const maven = `-Dmaven.repo.local=${folder}/maven`;
  const options = /\s/.test(maven) ? null : { MAVEN_OPTS: `${mavenOptions} ${maven}`.trim() };
  return { ...Object.fromEntries(caches), ...options };
}

function linkInstalled(cache: string, environment: Environment): void {
  const userCache = environment.XDG_CACHE_HOME ?? join(homedir(), '.cache');
  const cargo = environment.CARGO_HOME ?? join(homedir(), '.cargo');
  const links = [
    ...INSTALLED_IN_CACHE.map((name) => ({ name, source: join(userCache, name) })),
    ...['config.toml', 'credentials.toml'].map((name) => ({ name: `cargo/${name}`, source: join(cargo, name) })),
  ];
  for (const { name, source } of links.filter((link) => existsSync(link.source))) {
    mkdirSync(dirname(join(cache, name)), { recursive: true });
    symlinkSync(source, join(cache, name));
  }
}
