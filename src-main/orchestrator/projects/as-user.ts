import { loginEnvironmentLoaded, userEnvironment } from '../../terminals/login-environment';
import { MARK_VARIABLE, newMark, sweep } from '../../terminals/shells/process-marks';
import { type UserGit, userGit } from '../../worktrees/user-git/user-git';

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
  try {
    return await work(userGit(dir, environment, signal), environment);
  } finally {
    if (signal?.aborted && process.platform !== 'win32') await sweep(mark);
  }
}
