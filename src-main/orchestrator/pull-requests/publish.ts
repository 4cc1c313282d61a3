import { suggestBranchName } from '../../../src-shared/branch-names';
import type { PushPreview, PushRefusal } from '../../../src-shared/commands/pull-requests';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { requireBranchName } from '../../worktrees/user-git/branch-name';
import {
  addressOf,
  branchesOn,
  commitsOver,
  defaultBranchOf,
  push,
  type PushTarget,
  remotesOf,
  tipOf,
} from '../../worktrees/user-git/push';
import { requireSettled } from '../../worktrees/user-git/repository-state';
import type { UserGit } from '../../worktrees/user-git/user-git';
import type { Journal } from '../conversation/journal';
import { asUser } from '../projects/as-user';
import type { OpenProject } from '../projects/open-project';
import { mayBeGitHub, type Proposed, proposalPage, webAddressOf } from './forge-page';
import { type Gh, ghIn } from './gh';
import { baseRepository, isOnForgeOf, openOnGitHub, type Repository } from './github';

interface Uses {
  journal: Journal;
  project: OpenProject;
}

export interface PushRequest extends PushTarget {
  open?: Omit<Proposed, 'head'> & { isDraft: boolean };
}

/** A remote's place on the web. `why` says what keeps `gh` from being used, where it is not. */
type Forge = { address: URL; repository: Repository } | { address: URL; repository: null; why: string };

export function withGh<Value>(
  dir: string,
  signal: AbortSignal | undefined,
  work: (gh: Gh, git: UserGit) => Promise<Value>,
): Promise<Value> {
  return asUser(dir, signal, (git, environment) => work(ghIn(dir, environment, signal), git));
}

export async function currentBranch(git: UserGit): Promise<string> {
  const { branch, head } = await requireSettled(git, 'push');
  if (head === null) throw new ProblemError('This repository has no commit to push. Commit first.');
  if (branch !== null) return branch;
  throw new ProblemError('No branch is checked out. Make one with "git switch -c NAME", and try again.');
}

/** Says what a push would send. `title` gives a name to work that was done on the remote's default branch. */
export function previewPush({ journal, project }: Uses, title: string, wanted?: string): Promise<PushPreview> {
  return withGh(project.dir, undefined, async (gh, git) => {
    const branch = await currentBranch(git);
    const remotes = await remotesOf(git, branch);
    const last = journal.all('pushed').findLast((pushed) => pushed.branch === branch);
    const remote = [wanted, last?.remote].find((name) => name !== undefined && remotes.includes(name)) ?? remotes[0];
    const forge = await forgeOf(gh, git, remote);
    const base = forge?.repository?.defaultBranchRef?.name || (await defaultBranchOf(git, remote));
    const head = last?.head ?? (branch === base ? suggestBranchName(title, await branchesOn(git, remote)) : branch);
    return {
      branch,
      commit: await tipOf(git, branch),
      remotes,
      remote,
      head,
      base,
      way: wayOf(forge),
      ...(await commitsOver(git, { branch, remote, base })),
    };
  });
}

/** Pushes, and then opens the pull request if that is asked for. All that can be checked beforehand is. */
export function publish(
  { journal, project }: Uses,
  { open, ...target }: PushRequest,
  openLink: (url: string) => Promise<void>,
  signal: AbortSignal,
): Promise<PushRefusal | null> {
  const { branch, remote, head } = target;
  return withGh(project.dir, signal, async (gh, git) => {
    const now = await currentBranch(git);
    if (now !== branch)
      throw new ProblemError(`The folder is on ${now} now, and not on ${branch}. Open this dialog again.`);
    if (!(await remotesOf(git, branch)).includes(remote))
      throw new ProblemError(`There is no remote named ${remote} any more. Open this dialog again.`);
    await requireBranchName(git, head);
    const forge = open ? await forgeOf(gh, git, remote) : null;
    if (open) await requireProposable(git, target, open.base, forge);

    const pushed = await push(git, target);
    if ('cause' in pushed) return pushed;
    const last = journal.all('pushed').at(-1);
    if (pushed.isNews || last?.commit !== pushed.commit || last.head !== head)
      journal.append({ type: 'pushed', ...target, commit: pushed.commit });
    if (!open || !forge) return null;

    try {
      const { existed, ...opened } = await propose(gh, forge, { ...open, head }, pushed.output, openLink);
      journal.append({ type: 'pull_request_opened', pullRequest: { ...target, ...opened }, existed });
      return null;
    } catch (error) {
      signal.throwIfAborted();
      throw new ProblemError(`${head} is pushed, but no pull request was opened. ${messageOf(error)} Try again.`);
    }
  });
}

async function forgeOf(gh: Gh, git: UserGit, remote: string): Promise<Forge | null> {
  const address = webAddressOf(await addressOf(git, remote));
  if (!address) return null;
  const elsewhere = { address, repository: null, why: '`gh` works only with GitHub.' };
  if (!mayBeGitHub(address)) return elsewhere;
  try {
    const repository = await baseRepository(gh);
    return isOnForgeOf(repository, address) ? { address, repository } : elsewhere;
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return { ...elsewhere, why: error.message };
  }
}

function wayOf(forge: Forge | null): PushPreview['way'] {
  if (!forge) return { kind: 'none' };
  if (forge.repository) return { kind: 'gh', repository: forge.repository.nameWithOwner };
  return { kind: 'page', host: forge.address.host, why: forge.why };
}

function ownerOf({ address }: Forge): string {
  return address.pathname.split('/')[1] ?? '';
}

async function requireProposable(git: UserGit, target: PushTarget, base: string, forge: Forge | null): Promise<void> {
  const { branch, remote, head } = target;
  if (!forge) throw new ProblemError(`${remote} is a folder, and has no pull requests. Choose Push only.`);
  await requireBranchName(git, base);
  const upstream = forge.repository?.nameWithOwner.toLowerCase();
  const isFork = upstream !== undefined && !upstream.startsWith(`${ownerOf(forge).toLowerCase()}/`);
  if (isFork) return;
  if (head === base)
    throw new ProblemError(`A pull request cannot merge ${base} into itself. Push to a branch of another name.`);
  if ((await commitsOver(git, { branch, remote, base })).count === 0)
    throw new ProblemError(`${branch} has no commit that ${base} lacks. Commit the work first.`);
}

async function propose(
  gh: Gh,
  forge: Forge,
  proposed: Proposed & { isDraft: boolean },
  said: string,
  openLink: (url: string) => Promise<void>,
): Promise<Omit<Proposed, 'head'> & { url: string; number: number | null; existed: boolean }> {
  if (forge.repository) return openOnGitHub(gh, forge.repository, ownerOf(forge), proposed);
  const { base, title, body } = proposed;
  const url = proposalPage(forge.address, proposed, said);
  await openLink(url);
  return { url, number: null, base, title, body, existed: false };
}
