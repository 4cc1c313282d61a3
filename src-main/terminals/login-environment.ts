import { userInfo } from 'node:os';
import { delimiter } from 'node:path';
import { isatty } from 'node:tty';
import { logSwallowed } from '../common/diagnostics';
import { type Platform, THIS_PLATFORM } from '../common/platform';
import { withUsualSearch } from './environment';
import { MARK_VARIABLE, newMark, sweep, sweepOnDeath } from './shells/process-marks';

const DEADLINE_MS = 5000;

/** Matches the variables that the login shell sets for itself, and not for the programs that it starts. */
const OF_THE_SHELL = /^(_|PWD|OLDPWD|SHLVL|PS\d|DISABLE_AUTO_UPDATE|ZSH_TMUX_\w+)$/;

/** The folders of the PATH that a desktop gives to the programs that it starts. */
const OF_THE_SYSTEM = /^(\/usr(\/local)?)?\/s?bin$/;

let loading: Promise<void> | null = null;
let exported: NodeJS.ProcessEnv = {};

/** Returns the variables that a user's terminal would have: this process's, and those of their login shell. */
export function userEnvironment(): NodeJS.ProcessEnv {
  return withUsualSearch({ ...exported, ...process.env });
}

/** Adds the login shell's PATH to this process's, which is minimal after a start from the desktop. Never rejects. */
export function loadLoginEnvironment(platform = THIS_PLATFORM): Promise<void> {
  return (loading ??= load(platform).catch((error: unknown) => logSwallowed('loading the login environment', error)));
}

/** Resolves at once unless `loadLoginEnvironment` is under way. */
export async function loginEnvironmentLoaded(): Promise<void> {
  await loading;
}

async function load(platform: Platform): Promise<void> {
  // On macOS it is the terminal that sets a language. Without one, Ruby and others take text for ASCII.
  if (platform === 'darwin') exported = { LANG: 'en_US.UTF-8' };
  // A launch from a terminal has the user's PATH already, and an interactive shell would take that terminal over.
  if (platform === 'win32' || [0, 1, 2].some((descriptor) => isatty(descriptor))) return;
  const { shellEnv } = await import('shell-env');
  const mark = newMark();
  using _watched = sweepOnDeath(platform);
  const deadline = Promise.withResolvers<null>();
  setTimeout(deadline.resolve, DEADLINE_MS, null).unref();

  // Bash is the fallback for a login shell that does not understand POSIX syntax.
  for (const shell of [process.env.SHELL || userInfo().shell || '/bin/sh', '/bin/bash']) {
    const reading = withMark(mark, () => shellEnv(shell)).catch((error: unknown) =>
      logSwallowed('running the login shell', error),
    );
    const login = await Promise.race([reading, deadline.promise]);
    if (login === null) return sweep(mark, undefined, platform);
    if (login?.PATH) return adopt(login, login.PATH);
  }
}

function adopt(login: NodeJS.ProcessEnv, path: string): void {
  const own = Object.entries(login).filter(([name]) => name !== MARK_VARIABLE && !OF_THE_SHELL.test(name));
  exported = { ...exported, ...Object.fromEntries(own) };
  // macOS gives every program its own key agent, which a profile may replace, as with that of a password manager.
  if (login.SSH_AUTH_SOCK && process.env.SSH_AUTH_SOCK?.includes('/com.apple.launchd.'))
    process.env.SSH_AUTH_SOCK = login.SSH_AUTH_SOCK;
  // Folders that were put in front for this start stay there. Then comes the profile's order, as with Homebrew's git.
  const folders = (process.env.PATH ?? '').split(delimiter);
  const firstOfSystem = folders.findIndex((dir) => OF_THE_SYSTEM.test(dir));
  const merged = folders.toSpliced(firstOfSystem < 0 ? folders.length : firstOfSystem, 0, ...path.split(delimiter));
  process.env.PATH = [...new Set(merged)].filter(Boolean).join(delimiter);
}

/** Marks the shell that `start` spawns. shell-env gives no handle on it, but spawns it at once with our variables. */
function withMark<T>(mark: string, start: () => T): T {
  const previous = process.env[MARK_VARIABLE];
  process.env[MARK_VARIABLE] = mark;
  try {
    return start();
  } finally {
    if (previous === undefined) delete process.env[MARK_VARIABLE];
    else process.env[MARK_VARIABLE] = previous;
  }
}
