import { isActive, type Run } from './runs';

export const UNREPORTED = 'exit code not reported';

/** Says how one of a run's commands ended, in the words that the run's report and its card share. */
export function endingOf(
  { command, exitCode, failedInPipe, job, isUnreported }: Run['evidence']['commands'][number],
  run: Run,
): { words: string; failed: boolean } {
  if (isUnreported) return { words: UNREPORTED, failed: false };
  if (exitCode === null) {
    if (job !== undefined)
      return { words: isActive(run) ? 'background job, running' : 'background job, ran until stopped', failed: false };
    // Older logs mark the start of a job only in this way, and give its exit code an entry of its own.
    if (command.endsWith(' &')) return { words: 'started', failed: false };
    return { words: 'did not end', failed: true };
  }
  const exit = failedInPipe ? `failed in a pipe with exit ${failedInPipe}` : `exit ${exitCode}`;
  const failed = exitCode !== 0 || Boolean(failedInPipe);
  if (job !== undefined) return { words: `background job ${failed ? 'died' : 'ended'}, ${exit}`, failed };
  return { words: failedInPipe && exitCode !== 0 ? `exit ${exitCode}, and ${exit}` : exit, failed };
}
