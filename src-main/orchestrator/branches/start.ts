import type { BranchOffer } from '../../../src-shared/commands/branches';
import type { Request, Response } from '../../../src-shared/ipc';
import type { EventBody } from '../../../src-shared/log/events';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { logFault } from '../../common/diagnostics';
import { realPath } from '../../common/real-path';
import { uncommittedFiles } from '../../worktrees/branches/user-files';
import { requireBranchName } from '../../worktrees/user-git/branch-name';
import { commitNamed, requireSettled } from '../../worktrees/user-git/repository-state';
import type { UserGit } from '../../worktrees/user-git/user-git';
import type { Conversation } from '../conversation/conversation';
import { titleOf } from '../conversation/title';
import { asUser } from '../projects/as-user';
import { requireFolder } from '../projects/require-folder';
import type { Services } from '../services';
import { newPlace, type Place } from './places';
import { cancelRemoval, noteRemoval, removeNoted } from './removal';
import { makeWorktree, requireFree } from './worktree';

interface Checkout extends BranchOffer {
  top: string;
  head: string;
}

/** Reads the user's repository, and throws if no branch can start from it. */
export async function readCheckout({ project, journal }: Conversation, signal?: AbortSignal): Promise<Checkout> {
  const { branch, head, top } = await asUser(requireFolder(project.path), signal, async (git) => ({
    ...(await requireSettled(git, 'start a branch')),
    top: realPath((await git(['rev-parse', '--show-toplevel'])).stdout.replace(/\n$/, '')),
  }));
  if (!head) throw new ProblemError('This repository has no commit yet. Make the first one, and then start a branch.');
  return asUser(top, signal, async (git) => {
    const [names, uncommitted] = await Promise.all([
      git(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']),
      uncommittedFiles(git, top, journal.home),
    ]);
    return { top, head, current: branch, taken: names.stdout.split('\n').filter(Boolean), uncommitted };
  });
}

/** Returns the latest commit that a branch shares with the user's folder, or the branch's own if they share none. */
export async function sharedCommit(git: UserGit, name: string): Promise<string | null> {
  const { stdout } = await git(['merge-base', 'HEAD', `refs/heads/${name}`], { exitCodes: [0, 1, 128] });
  return stdout.trim() || commitNamed(git, `refs/heads/${name}`);
}

/** Runs `make`, and leaves neither a worktree nor a branch made at `madeAt` behind if it fails or the app dies. */
export async function wholeOrNot<Value>(
  { journal }: Conversation,
  place: Place,
  madeAt: string | undefined,
  make: () => Promise<Value>,
): Promise<Value> {
  const { home, conversationId } = journal;
  await removeNoted(home, conversationId);
  await noteRemoval(home, conversationId, place, madeAt);
  try {
    const value = await make();
    cancelRemoval(home, conversationId);
    return value;
  } catch (error) {
    await removeNoted(home, conversationId).catch(logFault);
    throw error;
  }
}

function warningsOf(leftOut: readonly string[]): EventBody[] {
  const message = `The branch has no copy of ${listSome(leftOut)}, which git ignores and which is over 2 GB. List what it needs in .worktreeinclude before you start a branch.`;
  return leftOut.length > 0 ? [{ type: 'warning', runId: null, problem: { message } }] : [];
}

function hasBegun(): ProblemError {
  return new ProblemError('This conversation has begun. Start a new chat for another branch.');
}

function requireUntaken(name: string, taken: readonly string[]): void {
  // Git keeps a branch as a file, so `fix` cannot stand beside `fix/login`, nor beside `Fix` on some disks.
  const asFolder = (text: string): string => `${text.toLowerCase()}/`;
  const other = taken.find(
    (each) => asFolder(each).startsWith(asFolder(name)) || asFolder(name).startsWith(asFolder(each)),
  );
  if (other === undefined) return;
  const cause =
    other === name ? `There is a branch ${name} already` : `Git cannot keep ${name} beside the branch ${other}`;
  throw new ProblemError(`${cause}. Choose another name.`);
}

/** A branch named `origin/main` would stand in for the remote's in every git command of the user's. */
async function requireNotRemote(git: UserGit, name: string): Promise<void> {
  if (!(await commitNamed(git, `refs/remotes/${name}`))) return;
  throw new ProblemError(
    `${name} is the name of a remote's branch. Choose another name, or make a local branch of it with git and use that.`,
  );
}

/** Gives a conversation that has not begun a branch and its worktree. The caller holds the conversation. */
export async function startBranch(
  { home, log, worktrees }: Services,
  conversation: Conversation,
  { name, message, withoutUncommitted, mayExist }: Request<'branch.start'>,
  signal: AbortSignal,
): Promise<Response<'branch.start'>> {
  const { journal, project } = conversation;
  if (conversation.info().branch || journal.all('turn_started').length > 0) throw hasBegun();
  const { top, head, taken, uncommitted } = await readCheckout(conversation, signal);
  const owner = log.conversations().find((entry) => entry.project === project.path && entry.branch?.name === name);
  if (owner && taken.includes(name)) {
    const cure = owner.archived ? 'Restore that from Archived' : 'Go on there';
    throw new ProblemError(
      `The branch ${name} belongs to the conversation “${owner.title}”. ${cure}, or choose another name.`,
    );
  }
  const isNew = !(mayExist && taken.includes(name));
  const place = newPlace(home, conversation.info(), top, name);
  return asUser(top, signal, async (git) => {
    await requireBranchName(git, name);
    if (isNew) await requireNotRemote(git, name);
    if (isNew) requireUntaken(name, taken);
    else await requireFree(git, name);
    const commit = (!isNew && (await sharedCommit(git, name))) || head;
    const copied = isNew && !withoutUncommitted ? uncommitted : [];
    return wholeOrNot(conversation, place, isNew ? head : undefined, async () => {
      if (isNew) await git(['branch', '--no-track', '--', name, head]);
      const uses = { home, worktrees, project: project.path };
      const { start, leftOut } = await makeWorktree(uses, place, { commit, uncommitted: copied }, signal);
      if (journal.all('turn_started').length > 0) throw hasBegun();
      journal.appendAll([{ type: 'branch_opened', name, commit, start }, ...warningsOf(leftOut)]);
      const title = conversation.info().title || titleOf(message || name);
      conversation.update({ branch: { name, dir: place.dir }, title, updatedAt: Date.now() });
      return { isNew, copied, leftOut };
    });
  });
}
