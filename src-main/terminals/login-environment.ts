import { userInfo } from 'node:os';
import { delimiter } from 'node:path';
import { isatty } from 'node:tty';
import { logSwallowed } from '../common/diagnostics';
import { MARK_VARIABLE, newMark, sweep, sweepOnDeath } from './shells/process-marks';

const DEADLINE_MS = 5000;

/** Matches the variables that the login shell sets for itself, and not for the programs that it starts. */
const OF_THE_SHELL = /^(_|PWD|OLDPWD|SHLVL|PS\d|DISABLE_AUTO_UPDATE|ZSH_TMUX_\w+)$/;

let loading: Promise<void> | null = null;
let exported: NodeJS.ProcessEnv = {};

/** Returns the variables that a user's terminal would have: this process's, and those of their login shell. */
export function userEnvironment(): NodeJS.ProcessEnv {
  return { ...exported, ...process.env };
}

/** Adds the login shell's PATH to this process's, which is minimal after a start from the desktop. Never rejects. */
export function loadLoginEnvironment(): Promise<void> {
  return (loading ??= load().catch((error: unknown) => logSwallowed('loading the login environment', error)));
}

/** Resolves at once unless `loadLoginEnvironment` is under way. */
export async function loginEnvironmentLoaded(): Promise<void> {
  await loading;
}

async function load(): Promise<void> {
  // A launch from a terminal has the user's PATH already, and an interactive shell would take that terminal over.
  if (process.platform === 'win32' || [0, 1, 2].some((descriptor) => isatty(descriptor))) return;
  const { shellEnv } = await import('shell-env');
  const mark = newMark();
  using _watched = sweepOnDeath();
  const deadline = Promise.withResolvers<null>();
  setTimeout(deadline.resolve, DEADLINE_MS, null).unref();

  // Bash is the fallback for a login shell that does not understand POSIX syntax.
  for (const shell of [process.env.SHELL || userInfo().shell || '/bin/sh', '/bin/bash']) {
    const reading = withMark(mark, () => shellEnv(shell)).catch((error: unknown) =>
      logSwallowed('running the login shell', error),
    );
    const login = await Promise.race([reading, deadline.promise]);
    if (login === null) return sweep(mark);
    if (login?.PATH) {
      exported = Object.fromEntries(
        Object.entries(login).filter(([name]) => name !== MARK_VARIABLE && !OF_THE_SHELL.test(name)),
      );
      const folders = [process.env.PATH ?? '', login.PATH].flatMap((path) => path.split(delimiter));
      process.env.PATH = [...new Set(folders)].filter(Boolean).join(delimiter);
      return;
    }
  }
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
