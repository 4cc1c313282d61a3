import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { BranchFault } from '../../../src-shared/commands/branches';
import { ProblemError } from '../../../src-shared/problem';
import { linkSiblings } from '../../worktrees/branches/siblings';
import { gitDirOf } from '../../worktrees/git/git-dir';
import { DETACHED, headOf } from '../../worktrees/git/head';
import { commitNamed } from '../../worktrees/user-git/repository-state';
import type { Conversation } from '../conversation/conversation';
import { asUser } from '../projects/as-user';
import { requireFolder } from '../projects/require-folder';
import { type Place, placeOf } from './places';
import { isNoted } from './removal';

/** Git leaves the branch while one of these is under way, and comes back to it by itself. */
const LEAVES_THE_BRANCH = ['rebase-merge', 'rebase-apply', 'BISECT_LOG'];

export function isLinked({ root }: Place): boolean {
  return existsSync(join(gitDirOf(root), 'HEAD'));
}

/** Says why a conversation cannot work now, or returns null. If the user has renamed its branch, it follows. */
export async function faultOf(conversation: Conversation): Promise<BranchFault | null> {
  const entry = conversation.info();
  if (entry.archived) return { kind: 'archived', message: 'This conversation is archived. Restore it to go on.' };
  const place = placeOf(conversation.journal.home, entry);
  if (!place) return null;
  const { name, root, dir } = place;
  if (!existsSync(root) || isNoted(conversation.journal.home, entry.id)) {
    const message = `The worktree of ${name} has been removed from ${root}. Restore it to go on from the branch's last commit.`;
    return { kind: 'missing', message };
  }
  if (!isLinked(place)) {
    const message = `Git no longer knows the worktree of ${name} at ${root}. Restore it to link it again, with its files as they are.`;
    return { kind: 'unlinked', message };
  }
  const head = (await headOf(root)) ?? DETACHED;
  if (head === name || LEAVES_THE_BRANCH.some((mark) => existsSync(join(gitDirOf(root), mark)))) return null;
  if (head !== DETACHED && !(await asUser(root, undefined, (git) => commitNamed(git, `refs/heads/${name}`)))) {
    conversation.update({ branch: { name: head, dir } });
    return null;
  }
  const now = head === DETACHED ? 'no branch' : `the branch ${head}`;
  return { kind: 'switched', message: `The worktree of ${name} is on ${now} now. Switch it back to ${name} to go on.` };
}

/** Throws if the conversation's branch has no worktree in which git can work. */
export async function requireWorktree(conversation: Conversation): Promise<void> {
  const fault = conversation.info().branch && (await faultOf(conversation));
  if (fault && fault.kind !== 'switched') throw new ProblemError(fault.message);
}

/** Throws unless the conversation can work where it should. It also links the siblings that are new. */
export async function requireInOrder(conversation: Conversation): Promise<void> {
  const { home } = conversation.journal;
  const place = placeOf(home, conversation.info());
  if (place) requireFolder(conversation.project.path);
  const fault = await faultOf(conversation);
  if (fault) throw new ProblemError(fault.message);
  if (place && existsSync(place.holder)) linkSiblings(conversation.project.folder().platform, place, home);
}
