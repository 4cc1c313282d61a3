import type { CommitPreview, Consent } from '../../../src-shared/commits';
import { type Piece, type Uncommitted, uncommittedWork } from '../../../src-shared/log/commits';
import type { CommitChoice, Work } from '../../worktrees/committing/committer';
import { requireReady } from '../../worktrees/committing/readiness';
import { DETACHED } from '../../worktrees/git/head';
import { commitNamed, type RepositoryState } from '../../worktrees/user-git/repository-state';
import type { UserGit } from '../../worktrees/user-git/user-git';
import type { Journal } from '../conversation/journal';
import { asUser } from '../projects/as-user';
import type { OpenProject } from '../projects/open-project';
import { groupWork, titleOf } from './changes';

export interface Uses {
  journal: Journal;
  project: OpenProject;
}

interface Standing extends RepositoryState {
  git: UserGit;
  uncommitted: Uncommitted[];
}

/** Returns those of these commits that `head` does not descend from. */
async function outside(git: UserGit, head: string | null, commits: readonly string[]): Promise<Set<string>> {
  if (!head || commits.length === 0) return new Set(commits);
  const input = [...commits, `^${head}`, ''].join('\n');
  return new Set((await git(['rev-list', '--ignore-missing', '--stdin'], { input })).stdout.split('\n'));
}

/** Does a job with the state of the user's repository, and the work that its HEAD lacks. Throws if it can take no commit. */
export async function withStanding<Value>(
  { journal, project }: Uses,
  job: (standing: Standing) => Promise<Value>,
): Promise<Value> {
  const top = await project.folder().commits.top();
  return asUser(top, undefined, async (git) => {
    const state = await requireReady(top, git);
    // After a reset the work of a commit is uncommitted again. After an amend or a rebase, its lines tell that it is not.
    const commits = journal.all('committed');
    const dropped = await outside(
      git,
      state.head,
      commits.map(({ commit }) => commit),
    );
    const uncommitted = uncommittedWork(
      journal.record,
      commits.filter(({ commit }) => !dropped.has(commit)),
    );
    return job({ ...state, git, uncommitted });
  });
}

function pieceOf({ entry, paths, isUndo }: Uncommitted): Piece {
  return { id: entry.id, paths, ...(isUndo && { isUndo }) };
}

export function workOf(uncommitted: readonly Uncommitted[], { includes, whole = [] }: Consent): Work[] {
  const included = new Set(includes);
  return uncommitted.map((each) => {
    const { change, seq, unproven = [] } = each.entry;
    const known = { ...pieceOf(each), seq, redoneAt: each.redoneAt, reverts: each.reverts, whole };
    return each.isUndo
      ? { ...known, change: { base: change.result, result: change.base }, unproven: [] }
      : { ...known, change, unproven: unproven.filter((path) => !included.has(path)) };
  });
}

/** Returns the branch on which some of this work landed, if the folder is on another now. */
export async function landedElsewhere(
  { git, branch, head, uncommitted }: Standing,
  pieces: readonly Piece[],
): Promise<CommitPreview['landedOn']> {
  const ids = new Set(pieces.map(({ id }) => id));
  const names = new Set(
    uncommitted.flatMap(({ entry, isUndo }) => (ids.has(entry.id) && !isUndo ? (entry.branch ?? []) : [])),
  );
  const others: NonNullable<CommitPreview['landedOn']>[] = [];
  for (const name of names.difference(new Set([branch, DETACHED]))) {
    // A branch that is gone was renamed, or had no commit yet.
    const tip = await commitNamed(git, `refs/heads/${name}`);
    others.push({
      branch: name,
      isContinued: !tip || (branch !== null && !(await outside(git, head, [tip])).has(tip)),
    });
  }
  return others.find(({ isContinued }) => !isContinued) ?? others[0] ?? null;
}

export function previewCommits(uses: Uses, consent: Consent): Promise<CommitPreview> {
  const { journal, project } = uses;
  return withStanding(uses, async (standing) => {
    const { git, head, branch, uncommitted } = standing;
    const planner = await project.folder().commits.read(git, head, workOf(uncommitted, consent));
    const groups = groupWork(journal, uncommitted);
    const plans = await planner.plan(groups.map(({ work }) => ({ pieces: work.map(pieceOf) })));
    const changes = groups.flatMap((group, at) => {
      const { files = [], pieces = [] } = plans[at] ?? {};
      const id = `${group.key} ${group.work[0]?.entry.id}`;
      return files.length > 0 ? { id, title: titleOf(journal, group), pieces, files } : [];
    });
    const pieces = changes.flatMap((change) => change.pieces);
    const [whole] = changes.length > 1 ? await planner.plan([{ pieces }]) : changes;
    const leftOut = new Map(
      plans
        .flatMap((plan) => plan.leftOut)
        .toReversed()
        .map((file) => [file.path, file]),
    );
    return {
      branch,
      landedOn: await landedElsewhere(standing, pieces),
      changes,
      files: whole?.files ?? [],
      leftOut: [...leftOut.values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
    };
  });
}

export function diffOfCommit(
  uses: Uses,
  { commits, path, ...consent }: Consent & { commits: readonly CommitChoice[]; path: string },
): Promise<string> {
  return withStanding(uses, async ({ git, head, uncommitted }) => {
    const planner = await uses.project.folder().commits.read(git, head, workOf(uncommitted, consent));
    return planner.diff(commits, path);
  });
}
