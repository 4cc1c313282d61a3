import { setTimeout as delay } from 'node:timers/promises';
import { type Platform, THIS_PLATFORM } from '../../common/platform';
import { Children } from '../../terminals/children';
import { loginEnvironmentLoaded, userEnvironment } from '../../terminals/login-environment';
import { killMarked } from '../../terminals/shells/ending';
import { MARK_VARIABLE, markedProcesses, newMark, sweep } from '../../terminals/shells/process-marks';
import { type UserGit, userGit } from '../../worktrees/user-git/user-git';

/** A hook that has put the user's changes aside gets this long to bring them back. */
const GRACE_MS = 2000;
const POLL_MS = 50;

/**
 * Interrupts the marked processes as Ctrl+C would, and then kills those that are left. On Windows git itself cannot be
 * interrupted, and is among the `running`. It gets time to remove its locks after a hook has failed.
 */
async function endMarked(platform: Platform, mark: string, running: () => number[]): Promise<void> {
  const isAnyMarked = async (): Promise<boolean> => (await markedProcesses(mark, platform)).size > 0;
  if (await isAnyMarked()) {
    await sweep(mark, 'INT', platform);
    const deadline = performance.now() + GRACE_MS;
    while (performance.now() < deadline && (running().length > 0 || (await isAnyMarked()))) await delay(POLL_MS);
  }
  await killMarked(platform, mark, running());
}

/**
 * Does work with the user's own git and environment, outside any sandbox. After an abort it also ends whatever the
 * work started, such as the tests that a hook runs.
 */
export async function asUser<Value>(
  dir: string,
  signal: AbortSignal | undefined,
  work: (git: UserGit, environment: NodeJS.ProcessEnv) => Promise<Value>,
  platform = THIS_PLATFORM,
): Promise<Value> {
  await loginEnvironmentLoaded();
  const mark = newMark();
  const environment = { ...userEnvironment(), [MARK_VARIABLE]: mark };
  using children = platform === 'win32' ? new Children() : null;
  const git = children ? leftToBeEnded(userGit(dir, environment), children, signal) : userGit(dir, environment, signal);
  let ending: Promise<void> | undefined;
  // Git's output stays open while a hook lives, so the hook is ended without waiting for the work to return.
  const end = (): void => void (ending = endMarked(platform, mark, () => children?.running() ?? []));
  signal?.addEventListener('abort', end);
  try {
    return await work(git, environment);
  } finally {
    signal?.removeEventListener('abort', end);
    await ending;
  }
}

/**
 * Keeps the abort from the library. On Windows the git.exe on the PATH only starts the real one, and killing it alone
 * would let a push go on, with no parent left to find it by.
 */
function leftToBeEnded(git: UserGit, children: Children, signal: AbortSignal | undefined): UserGit {
  return async (args, options) => {
    signal?.throwIfAborted();
    return children.of(() => git(args, options)).finally(() => signal?.throwIfAborted());
  };
}
