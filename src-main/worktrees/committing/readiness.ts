import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { parseVersions } from '../git/differences';
import { toText } from '../paths';
import { type RepositoryState, requireSettled } from '../user-git/repository-state';
import type { UserGit } from '../user-git/user-git';
import { plumbing } from './repository';

async function hasIdentity(git: UserGit): Promise<boolean> {
  // Without this setting, git makes an address up from the computer's name.
  const asking = ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map((name) =>
    git(['-c', 'user.useConfigOnly=true', 'var', name], { exitCodes: [0, 128] }),
  );
  return (await Promise.all(asking)).every(({ exitCode }) => exitCode === 0);
}

/** Throws unless the repository at `root` can take a commit now. */
export async function requireReady(root: string, git: UserGit): Promise<RepositoryState> {
  const state = await requireSettled(git, 'commit');
  const [isKnown, unmerged] = await Promise.all([hasIdentity(git), plumbing(root, ['ls-files', '-z', '--unmerged'])]);
  if (!isKnown) {
    throw new ProblemError(
      'Git does not know who you are. Run git config --global user.name "Your Name" and git config --global user.email you@example.com, and then commit.',
    );
  }
  if (unmerged) {
    const paths = listSome([...parseVersions(unmerged).keys()].map(toText));
    throw new ProblemError(
      `Git has unresolved conflicts in ${paths}. Resolve them, run "git add" on them, and then commit.`,
    );
  }
  const lock = join(state.gitDir, 'index.lock');
  if (existsSync(lock))
    throw new ProblemError(
      `Git's index is locked. Wait for the other git command to end, or if none is running, delete ${lock}.`,
    );
  return state;
}
