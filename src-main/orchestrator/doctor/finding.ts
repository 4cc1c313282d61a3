import type { Check } from '../../../src-shared/doctor';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { GitError } from '../../worktrees/git/git';

const OUTPUT_LINES = 20;

/** The result of one check. */
export type Finding = Omit<Check, 'name'>;

export function passed(detail: string): Finding {
  return { state: 'passed', detail };
}

/** A failure with no `cures` gets its check's usual ones. */
export function failed(detail: string, more: Pick<Finding, 'cures' | 'fix' | 'output'> = {}): Finding {
  const output = more.output?.trim().split('\n').slice(-OUTPUT_LINES).join('\n');
  return { state: 'failed', detail, ...more, output: output || undefined };
}

export function untried(detail: string): Finding {
  return { state: 'untried', detail };
}

/** A `ProblemError` names its own cure, unless it only passes on what git said. */
export function findingOf(error: unknown): Finding {
  const hasCure = error instanceof ProblemError && !(error instanceof GitError);
  return failed(messageOf(error), hasCure ? { cures: [], fix: error.fix === 'folder' ? undefined : error.fix } : {});
}
