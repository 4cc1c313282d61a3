import { setTimeout as delay } from 'node:timers/promises';
import type { Attempt, Commit, CommitFailure } from '../../../src-shared/log/commits';
import { logSwallowed } from '../../common/diagnostics';
import { parseVersions } from '../git/differences';
import { GitError } from '../git/git';
import { shown } from '../paths';
import { recordFiles } from '../snapshots/project-snapshot';
import { commitNamed } from '../user-git/repository-state';
import type { UserGit } from '../user-git/user-git';
import type { Ending } from './committer';
import { checkedTree } from './git-commit';
import { rewrittenFiles } from './hook-changes';
import { plumbing, type Repository } from './repository';
import { advanceIndex, editsBetween } from './user-index';

/** An editor that looks at the repository holds the index's lock for a moment, so the lock is waited for. */
const LOCK_WAITS_MS = [0, 100, 300, 1000];

/** Returns the commit that follows the attempt's parent, if it is the attempt's own. */
async function findCommit(
  { layout }: Repository,
  { parent, branch, pieces, tree: planned }: Attempt,
  tip: string,
  isOwn: (tree: string) => boolean,
): Promise<Commit | null> {
  const { root } = layout;
  const range = [tip, ...(parent ? [`^${parent}`] : [])];
  const log = await plumbing(root, [
    'rev-list',
    '--first-parent',
    '--reverse',
    '--no-commit-header',
    '--encoding=UTF-8',
    '--format=%H %T %s',
    ...range,
  ]);
  const [, commit, tree = '', subject = ''] = /^(\w+) (\w+) (.*)/.exec(Buffer.from(log, 'latin1').toString()) ?? [];
  if (!commit || !isOwn(tree)) return null;
  const namesBetween = async (base: string | null): Promise<string[]> =>
    (await editsBetween(root, base, tree)).map(({ path }) => shown(layout, path));
  const byHook = tree === planned ? {} : { changedByHook: await namesBetween(planned) };
  return { commit, branch, subject, pieces, paths: await namesBetween(parent), ...byHook };
}

/** Finds out whether git made the commit, whatever it said, and then brings the user's index up to it. */
export async function settle(
  repository: Repository,
  git: UserGit,
  attempt: Attempt,
  { scratch, failure }: { scratch: string; failure: CommitFailure | null },
): Promise<Ending> {
  const { store, storeLayout } = repository;
  const { branch, before, pieces } = attempt;
  const [tip, head, passed] = await Promise.all([
    commitNamed(git, branch === null ? 'HEAD' : `refs/heads/${branch}`),
    commitNamed(git, 'HEAD'),
    checkedTree(scratch, 'passed'),
  ]);
  const commit = tip ? await findCommit(repository, attempt, tip, (tree) => !failure || tree === passed) : null;
  if (!commit) {
    const paths = [...parseVersions((await store.git(['ls-tree', '-r', '-z', before])).stdout).keys()];
    const written = { base: before, result: await recordFiles(store, storeLayout, paths) };
    const rewritten = await rewrittenFiles(
      repository,
      written,
      pieces.flatMap((piece) => piece.paths),
    );
    return { commit, failure, written, rewritten };
  }
  // If the user has moved on since a crash, their index is no longer the one that the commit left behind.
  if (!head || head !== (failure ? commit.commit : tip)) return { commit, failure };
  for (const wait of LOCK_WAITS_MS) {
    await delay(wait);
    try {
      await advanceIndex(repository, git, { ...attempt, scratch, commit: head });
      return { commit, failure };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      logSwallowed('updating the index after a commit', error);
    }
  }
  return { commit, failure, isIndexBehind: true };
}
