import { mkdir } from 'node:fs/promises';
import { subjectOf } from '../../../src-shared/commits';
import type { Attempt, CommitFailure } from '../../../src-shared/log/commits';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { removeAll } from '../files';
import { type GitPath, located, shown } from '../paths';
import { recordFiles } from '../snapshots/project-snapshot';
import { type RepositoryState, requireSettled } from '../user-git/repository-state';
import type { UserGit } from '../user-git/user-git';
import type { Ending, Series } from './committer';
import { checkedTree, gitCommit, stage, type Staged, unstagedFiles } from './git-commit';
import { readFolder, smuggledFiles } from './hook-changes';
import { type CommitPlan, planSeries } from './plan';
import { readWork } from './read-work';
import { requireReady } from './readiness';
import type { Repository } from './repository';
import { settle } from './settle';

const STOPPED: CommitFailure = { cause: 'stopped', message: 'The commit was stopped.', output: '' };

/** Runs `git commit`, and lets through only such changes of a hook's as bring in no other lines. */
async function commitChecked(
  repository: Repository,
  git: UserGit,
  staged: Staged,
  { message, unstaged, mixed }: { message: string; unstaged: GitPath[]; mixed: GitPath[] },
): Promise<CommitFailure | null> {
  const folder = await readFolder(repository, git, staged.tree, mixed);
  const failure = await gitCommit(git, staged, message, unstaged);
  const hooked = await checkedTree(staged.scratch, 'held');
  if (!failure || !hooked) return failure;
  let paths = await smuggledFiles(repository, git, { planned: staged.tree, hooked }, { unstaged, folder });
  if (paths.length === 0) {
    // The hook has only reformatted the commit's own lines, and finds nothing more to do when it runs again.
    const again = await gitCommit(git, { ...staged, tree: hooked }, message, unstaged);
    if (!again || !(await checkedTree(staged.scratch, 'held'))) return again;
    paths = mixed.map((path) => shown(repository.layout, path));
  }
  return {
    cause: 'other_lines',
    message: `A hook added lines that are not part of this commit, in ${listSome(paths)}, so the commit was not made. Stash your own edits there first, add them to the commit, or leave those files out. If the lines are from a later change, make one commit for all.`,
    output: '',
  };
}

async function commitOne(
  repository: Repository,
  series: Series,
  state: RepositoryState,
  plan: CommitPlan,
  message: string,
): Promise<Ending> {
  const { store, layout, storeLayout } = repository;
  const { asUser, signal, scratch, onStart, onEnd } = series;
  const { head: parent, branch } = state;
  const prepare = async (git: UserGit): Promise<{ attempt: Attempt; unstaged: GitPath[]; mixed: GitPath[] }> => {
    const tree = await stage(
      layout.root,
      scratch,
      state,
      new Map(plan.writes.entries().map(([path, { to }]) => [path, to])),
    );
    const { tracked, untracked } = await unstagedFiles(git, scratch);
    const atRisk = [...tracked, ...plan.writes.keys()].map((path) => shown(layout, path));
    // A hook that puts unstaged changes aside may be killed before it has brought them back.
    const before = await recordFiles(store, storeLayout, located(storeLayout, atRisk));
    await store.sync();
    const attempt = {
      parent,
      branch,
      tree,
      before,
      subject: subjectOf(message),
      pieces: plan.pieces,
      whole: plan.whole,
    };
    return { attempt, unstaged: [...tracked, ...untracked], mixed: tracked.filter((path) => plan.writes.has(path)) };
  };

  await removeAll(scratch);
  await mkdir(scratch, { recursive: true });
  const { attempt, ...files } = await asUser(layout.root, signal, prepare).catch(async (error: unknown) => {
    await removeAll(scratch);
    throw error;
  });
  onStart(attempt);
  await store.home.syncLog();
  const failure = await asUser(layout.root, signal, (git) =>
    commitChecked(repository, git, { scratch, parent, tree: attempt.tree }, { message, ...files }),
  ).catch((error: unknown): CommitFailure =>
    signal.aborted ? STOPPED : { cause: 'git', message: messageOf(error), output: '' },
  );
  const ending = await asUser(layout.root, undefined, (git) => settle(repository, git, attempt, { scratch, failure }));
  if (ending.commit && failure === STOPPED)
    ending.failure = { ...STOPPED, message: 'The commit had been made, and its post-commit hook was stopped.' };
  await onEnd(attempt, ending);
  if (!ending.isIndexBehind) await removeAll(scratch);
  return ending;
}

/** Throws if the commits cannot hold all the files that the user chose for them. */
async function planChosen(
  repository: Repository,
  git: UserGit,
  head: string | null,
  series: Series,
  from: number,
): Promise<CommitPlan[]> {
  const reading = await readWork(repository, git, head, await series.work());
  const commits = series.commits.slice(from);
  const plans = await planSeries(repository.layout, reading, commits);
  const missing = plans.flatMap(({ leftOut }) => leftOut.map(({ path }) => path));
  if (missing.length === 0) return plans;
  const why = from > 0 ? 'that a hook has since rewritten' : 'that you left out, or that have changed since you looked';
  throw new ProblemError(
    `The work on ${listSome([...new Set(missing)])} builds on lines ${why}. Tick the earlier work on those files too, or leave them out.`,
  );
}

/** Makes the commits in order, up to the first that fails. The caller holds the folder's `files` lock. */
export async function commitSeries(repository: Repository, series: Series): Promise<void> {
  const { root } = repository.layout;
  const asUser = <Value>(work: (git: UserGit) => Promise<Value>): Promise<Value> =>
    series.asUser(root, series.signal, work);
  /** The plans that remain hold for as long as HEAD is this commit. */
  let planned: { head: string | null; plans: CommitPlan[] } | undefined;
  for (const [index, { message }] of series.commits.entries()) {
    const state = await asUser((git) => (index === 0 ? requireReady(root, git) : requireSettled(git, 'commit')));
    if (state.branch !== series.branch) {
      throw new ProblemError(
        `The folder is now on ${state.branch ?? 'no branch'}, and no longer on ${series.branch ?? 'a detached HEAD'}. Look at the commits again.`,
      );
    }
    if (planned?.head !== state.head)
      planned = {
        head: state.head,
        plans: await asUser((git) => planChosen(repository, git, state.head, series, index)),
      };
    const plan = planned.plans.shift();
    if (!plan || plan.writes.size === 0) continue;
    const { commit, failure, isIndexBehind } = await commitOne(repository, series, state, plan, message);
    if (!commit || failure || isIndexBehind) return;
    planned = commit.changedByHook ? undefined : { ...planned, head: commit.commit };
  }
}
