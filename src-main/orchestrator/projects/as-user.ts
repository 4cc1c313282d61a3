import { setTimeout as delay } from 'node:timers/promises';
import { codeOf } from '../../../src-shared/problem';
import { loginEnvironmentLoaded, userEnvironment } from '../../terminals/login-environment';
import { MARK_VARIABLE, markedProcesses, newMark, sweep } from '../../terminals/shells/process-marks';
import { type UserGit, userGit } from '../../worktrees/user-git/user-git';

/** A hook that has put the user's changes aside gets this long to bring them back. */
const GRACE_MS = 2000;
const POLL_MS = 50;

/** Interrupts the marked processes as Ctrl+C would, and then kills those that are left. */
async function endMarked(mark: string): Promise<void> {
  for (const id of (await markedProcesses(mark)).keys()) {
    try {
      process.kill(Number(id), 'SIGINT');
    } catch (error) {
      if (!['ESRCH', 'EPERM'].includes(codeOf(error) ?? '')) throw error;
    }
  }
  const deadline = performance.now() + GRACE_MS;
  while (performance.now() < deadline && (await markedProcesses(mark)).size > 0) await delay(POLL_MS);
  await sweep(mark);
}

/**
 * Does work with the user's own git and environment, outside any sandbox. After an abort it also ends whatever the
 * work started, such as the tests that a hook runs.
 */
export async function asUser<Value>(
  dir: string,
  signal: AbortSignal | undefined,
  work: (git: UserGit, environment: NodeJS.ProcessEnv) => Promise<Value>,
): Promise<Value> {
  await loginEnvironmentLoaded();
  const mark = newMark();
  const environment = { ...userEnvironment(), [MARK_VARIABLE]: mark };
  let ending: Promise<void> | undefined;
  // Git's output stays open while a hook lives, so the hook is ended without waiting for the work to return.
  const end = (): void => void (ending = process.platform === 'win32' ? undefined : endMarked(mark));
  signal?.addEventListener('abort', end);
  try {
    return await work(userGit(dir, environment, signal), environment);
  } finally {
    signal?.removeEventListener('abort', end);
    await ending;
  }
}
