import { existsSync } from 'node:fs';
import { simpleGit } from 'simple-git';
import { GitError, gone, requireGit } from '../git/git';
import { spareObjectFolder } from '../git/git-dir';

/** A git that started Muster sets these variables, which are about its own repository and not the folder's. */
const OF_ANOTHER_REPOSITORY =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX|CONFIG_PARAMETERS)$/;
/** A hook can leave a process behind that holds git's output open, so the output is not waited for without end. */
const OUTPUT_AFTER_EXIT_MS = 2000;

export interface UserGitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** The exit codes that are not failures. The default is 0 alone. */
  exitCodes?: readonly number[];
}

export interface UserGitResult {
  exitCode: number;
  stdout: string;
  /** This is `stdout` before it was decoded. */
  bytes: Buffer;
  stderr: string;
}

/** Runs git as the user would, with their configuration, identity, hooks, filters and signing. */
export type UserGit = (args: readonly string[], options?: UserGitOptions) => Promise<UserGitResult>;

export function userGit(dir: string, environment: NodeJS.ProcessEnv, signal?: AbortSignal): UserGit {
  const inherited = Object.entries(environment).filter(([name]) => !OF_ANOTHER_REPOSITORY.test(name));
  return async (args, { input, env: own, exitCodes = [0] } = {}) => {
    signal?.throwIfAborted();
    await requireGit();
    if (!existsSync(dir)) throw gone(dir);
    await using spare = spareObjectFolder(dir, args, own);
    // There is no terminal at which git could ask for a password.
    const env = {
      ...Object.fromEntries(inherited),
      GIT_TERMINAL_PROMPT: '0',
      GIT_OPTIONAL_LOCKS: '0',
      ...own,
      ...spare?.env,
    };
    let result: UserGitResult = { exitCode: -1, stdout: '', bytes: Buffer.alloc(0), stderr: '' };
    const git = simpleGit({
      baseDir: dir,
      abort: signal,
      // A branch's worktree lies deeper than the user's checkout, and Git for Windows would stop at 260 characters.
      config: ['core.longpaths=true'],
      allowEnvironment: Object.keys(env),
      // The configuration that the user's environment sets is their own, and their hooks may abbreviate options.
      allowConfig: ['*'],
      unsafe: { allowUnsafeConfigEnvCount: true, allowAbbreviatedOptions: true },
      completion: { onClose: true, onExit: OUTPUT_AFTER_EXIT_MS },
      // The library leaves the input open unless it is given a buffer, and git would wait on it for ever.
      input: () => Buffer.from(input ?? ''),
      errors(_error, { exitCode, stdOut, stdErr }) {
        const bytes = Buffer.concat(stdOut);
        result = { exitCode, stdout: bytes.toString(), bytes, stderr: Buffer.concat(stdErr).toString() };
        return undefined;
      },
    });
    try {
      await git.env(env).raw([...args]);
    } finally {
      signal?.throwIfAborted();
    }
    if (!exitCodes.includes(result.exitCode)) throw new GitError(args, result.exitCode, result.stderr);
    return result;
  };
}
