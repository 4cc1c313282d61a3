import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { realPath } from '../common/real-path';
import type { Environment } from './environment';
import { findProgram, searchPath } from './paths';

/* An overlay on the user's home serves nearly every toolchain as it is. This file handles the exceptions. */

/**
 * Returns the folders in which build tools find the user's running daemons. Such a daemon is outside the sandbox and
 * would build the user's own folder, so a sandbox gets empty folders here and starts its own daemons.
 */
export function daemonRegistries(environment: Environment): string[] {
  const home = homedir();
  const data = environment.XDG_DATA_HOME ?? join(home, '.local', 'share');
  const registries = [
    join(environment.GRADLE_USER_HOME ?? join(home, '.gradle'), 'daemon'),
    join(home, '.m2', 'mvnd'),
    join(home, '.kotlin', 'daemon'),
    join(data, 'kotlin', 'daemon'),
  ];
  return registries.filter((path) => existsSync(dirname(path))).map(realPath);
}

/** Returns the variables that make toolchains behave in a sandbox as they do outside. */
export function toolchainSettings(environment: Environment): Environment {
  // sccache hands each compilation to a server on a known port, which may be the user's.
  const sccache = findProgram('sccache', searchPath(environment.PATH)) ? { SCCACHE_SERVER_UDS: '/tmp/sccache' } : null;
  // Git stops looking for its repository at the edge of a mount, and a sandbox adds many mounts.
  return { GIT_DISCOVERY_ACROSS_FILESYSTEM: '1', ...sccache };
}
