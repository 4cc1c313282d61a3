import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { GitError } from '../git/git';
import type { UserGit } from './user-git';

/** The file that marks each operation in git's folder, the operation's name, and the command that gives it up. */
const OPERATIONS = [
  ['rebase-apply/applying', 'A "git am"', 'git am --abort'],
  ['rebase-apply', 'A rebase', 'git rebase --abort'],
  ['rebase-merge', 'A rebase', 'git rebase --abort'],
  ['MERGE_HEAD', 'A merge', 'git merge --abort'],
  ['CHERRY_PICK_HEAD', 'A cherry-pick', 'git cherry-pick --abort'],
  ['REVERT_HEAD', 'A revert', 'git revert --abort'],
  ['sequencer', 'A series of cherry-picks or reverts', 'git cherry-pick --quit'],
  ['BISECT_LOG', 'A bisect', 'git bisect reset'],
] as const;

export interface RepositoryState {
  /** This is null on a detached HEAD. */
  branch: string | null;
  /** This is null before the branch's first commit. */
  head: string | null;
  gitDir: string;
}

/** Returns the commit that a name stands for, or null if there is none. */
export async function commitNamed(git: UserGit, name: string): Promise<string | null> {
  const { stdout } = await git(['rev-parse', '--quiet', '--verify', `${name}^{commit}`], { exitCodes: [0, 1] });
  return stdout.trim() || null;
}

/** Throws unless the folder is in a repository in which no operation is under way. `doing` is a verb, such as "push". */
export async function requireSettled(git: UserGit, doing: string): Promise<RepositoryState> {
  const asking = ['rev-parse', '--absolute-git-dir'];
  const { exitCode, stdout, stderr } = await git(asking, { exitCodes: [0, 128], env: { LC_ALL: 'C' } });
  if (stderr.includes('not a git repository')) throw notARepository(doing);
  if (exitCode !== 0) throw new GitError(asking, exitCode, stderr);
  const gitDir = stdout.replace(/\n$/, '');
  const [current, head, marks] = await Promise.all([
    git(['branch', '--show-current']),
    commitNamed(git, 'HEAD'),
    Promise.all(
      OPERATIONS.map(async ([mark]) => {
        // A repository that keeps its refs in tables has no files for these two.
        const isInTable = /^(CHERRY_PICK|REVERT)_HEAD$/.test(mark) && existsSync(join(gitDir, 'reftable'));
        return isInTable ? (await commitNamed(git, mark)) !== null : existsSync(join(gitDir, mark));
      }),
    ),
  ]);
  const [, operation, abort] = OPERATIONS[marks.indexOf(true)] ?? [];
  if (operation) {
    throw new ProblemError(
      `${operation} is under way in this repository. Finish it, or end it with "${abort}", and then ${doing}.`,
    );
  }
  return { branch: current.stdout.trim() || null, head, gitDir };
}

export function notARepository(doing: string): ProblemError {
  return new ProblemError(`This folder is not in a git repository. Run "git init" in it, and then ${doing}.`);
}
