import { ProblemError } from '../../src-shared/problem';

/** For work whose failure has no caller left to hear of it. */
export function logFault(error: unknown): void {
  // A problem has been shown to the user already. Anything else is a bug, and its stack is wanted.
  if (!(error instanceof ProblemError)) console.error(error);
}
