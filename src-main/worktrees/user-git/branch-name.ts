import { ProblemError } from '../../../src-shared/problem';
import type { UserGit } from './user-git';

/** Throws unless git accepts this as the name of a branch, and would read it as nothing else. */
export async function requireBranchName(git: UserGit, name: string): Promise<void> {
  // `check-ref-format --branch` would turn `@{-1}` into another branch's name, so the full name is checked.
  const isValid =
    !/^(-|refs\/|(HEAD|@)$)|\0/.test(name) &&
    (await git(['check-ref-format', `refs/heads/${name}`], { exitCodes: [0, 1] })).exitCode === 0;
  if (isValid) return;
  throw new ProblemError(
    `${JSON.stringify(name)} cannot be the name of a branch. Use letters, digits, "-", "_" and "/", with no spaces, as in fix/login-form.`,
  );
}
