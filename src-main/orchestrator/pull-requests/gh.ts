import { execFile } from 'node:child_process';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';

const DEADLINE_MS = 60_000;
const MOST_BYTES = 64 * 2 ** 20;
const NEEDS_SIGN_IN = 4;
/** These variables would colour the output, wrap it, or point `gh` at another repository than the folder's. */
const UNSET = { GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_REPO: undefined, GH_DEBUG: undefined };

/** Runs the user's `gh`, and returns its output. */
export type Gh = (args: readonly string[], input?: string) => Promise<string>;

export function ghIn(dir: string, environment: NodeJS.ProcessEnv, signal: AbortSignal | undefined): Gh {
  const env = { ...environment, ...UNSET, GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' };
  const options = { cwd: dir, env, signal, timeout: DEADLINE_MS, maxBuffer: MOST_BYTES, windowsHide: true };
  return (args, input) =>
    new Promise((resolve, reject) => {
      const child = execFile('gh', args, options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        if (signal?.aborted) return reject(signal.reason);
        if (codeOf(error) === 'ENOENT')
          return reject(new ProblemError('GitHub’s `gh` is not installed. Get it from https://cli.github.com.'));
        if (error.code === NEEDS_SIGN_IN)
          return reject(new ProblemError('`gh` is not signed in. Run `gh auth login` in the terminal.'));
        const said = error.killed ? 'it had no answer within a minute.' : oneLine(stderr || error.message, 500);
        reject(new ProblemError(`\`gh\` failed: ${said}`));
      });
      // A `gh` that ends without reading its input says why by itself.
      child.stdin?.on('error', () => {}).end(input);
    });
}
