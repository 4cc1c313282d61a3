import { type CommitOutcome, type Consent, NOTHING_TO_COMMIT } from '../../../src-shared/commits';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { sweepOnDeath } from '../../terminals/shells/process-marks';
import type { Series } from '../../worktrees/committing/committer';
import { asUser } from '../projects/as-user';
import { INDEX_BEHIND, logEnding, scratchOf, settleCommit } from './endings';
import { landedElsewhere, type Uses, withStanding, workOf } from './preview';

interface Request extends Pick<Series, 'commits' | 'branch'>, Consent {
  anyway?: boolean;
}

/** Makes the commits in order, up to the first that fails. It throws only if nothing has changed. */
export async function makeCommits(uses: Uses, request: Request, signal: AbortSignal): Promise<CommitOutcome> {
  const { journal, project } = uses;
  const { commits, branch, anyway } = request;
  await settleCommit(uses);
  await withStanding(uses, async (standing) => {
    const landedOn = anyway
      ? null
      : await landedElsewhere(
          standing,
          commits.flatMap(({ pieces }) => pieces),
        );
    if (!landedOn || landedOn.isContinued) return;
    throw new ProblemError(
      `The work landed on ${landedOn.branch}, and the folder is now on ${standing.branch ?? 'a detached HEAD'}. Switch back to ${landedOn.branch}, or confirm in the window that it is to be committed here.`,
    );
  });

  // A git that outlived this process could move HEAD after recovery has found no commit.
  using _watched = sweepOnDeath();
  const outcome: CommitOutcome = { made: [], failure: null };
  try {
    await project.folder().commits.commit({
      asUser,
      signal,
      branch,
      commits,
      scratch: scratchOf(journal),
      work: () => withStanding(uses, ({ uncommitted }) => Promise.resolve(workOf(uncommitted, request))),
      onStart: (attempt) => journal.append({ type: 'commit_started', ...attempt }),
      async onEnd(attempt, ending) {
        outcome.failure = await logEnding(uses, attempt, ending);
        if (ending.commit) outcome.made.push(ending.commit);
        if (ending.isIndexBehind) outcome.failure = { cause: 'git', message: INDEX_BEHIND, output: '' };
      },
    });
  } catch (error) {
    if (outcome.made.length === 0 && !signal.aborted) throw error;
    outcome.failure = { cause: signal.aborted ? 'stopped' : 'git', message: messageOf(error), output: '' };
  }
  if (outcome.made.length === 0 && !outcome.failure) throw new ProblemError(NOTHING_TO_COMMIT);
  return outcome;
}
