import { existsSync } from 'node:fs';
import { type BranchLosses, listLosses } from '../../../src-shared/commands/branches';
import type { EventOf } from '../../../src-shared/log/events';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { lossesIn } from '../../worktrees/branches/losses';
import { commitNamed, requireSettled } from '../../worktrees/user-git/repository-state';
import type { UserGit } from '../../worktrees/user-git/user-git';
import type { Conversation } from '../conversation/conversation';
import type { Journal } from '../conversation/journal';
import { asUser } from '../projects/as-user';
import { requireFolder } from '../projects/require-folder';
import type { Services } from '../services';
import { faultOf, isLinked } from './fault';
import { type Place, placeOf } from './places';
import { noteRemoval, removeNoted } from './removal';
import { sharedCommit, wholeOrNot } from './start';
import { makeWorktree, relink, requireFree } from './worktree';

/** Returns what archiving saved of the worktree, unless the worktree has been made again since. */
function savedState(journal: Journal): EventOf<'branch_archived'> | undefined {
  const last = journal.events.findLast(({ type }) => /^branch_(opened|archived|restored)$/.test(type));
  return last?.type === 'branch_archived' ? last : undefined;
}

/** Returns what only the conversation's worktree holds, or held when it was archived. It is null without a branch. */
export async function branchLosses(conversation: Conversation): Promise<BranchLosses | null> {
  const { journal } = conversation;
  const place = placeOf(journal.home, conversation.info());
  if (!place) return null;
  if (!existsSync(place.root))
    return { uncommitted: savedState(journal)?.uncommitted ?? [], ignored: [], stranded: [] };
  return asUser(place.root, undefined, (git) => lossesIn(git, place, journal.home));
}

/** Throws if removing the worktree would take anything that the user has not been shown. */
export async function requireAccepted(
  conversation: Conversation,
  accepted: readonly string[] = [],
): Promise<BranchLosses | null> {
  const losses = await branchLosses(conversation);
  const unseen = [...new Set(losses ? listLosses(losses) : []).difference(new Set(accepted))];
  if (unseen.length === 0) return losses;
  throw new ProblemError(
    `Nothing was removed, because the branch's worktree has work that is not committed: ${listSome(unseen)}. Commit it, or try again and confirm.`,
  );
}

/** Takes a conversation off the list, and removes its worktree. The caller has stopped it, and holds it. */
export async function archive(
  { worktrees, log }: Services,
  conversation: Conversation,
  accepted: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { journal, project } = conversation;
  const { home, conversationId } = journal;
  const fault = await faultOf(conversation);
  const place = placeOf(home, conversation.info());
  if (fault?.kind === 'archived') return;
  if (fault && fault.kind !== 'missing') throw new ProblemError(fault.message);
  if (place && !fault) {
    const { head } = await asUser(place.root, signal, (git) => requireSettled(git, 'archive the conversation'));
    const tree = await project.folder().snapshot({ signal });
    const uncommitted = (await requireAccepted(conversation, accepted))?.uncommitted ?? [];
    await worktrees.branches.sync(place.dir);
    if (head) journal.append({ type: 'branch_archived', commit: head, tree, uncommitted });
    await log.sync();
  }
  if (place) await noteRemoval(home, conversationId, place);
  conversation.update({ archived: true, pinned: false });
  await removeNoted(home, conversationId);
}

/** Makes a branch that the user has deleted again, at the last commit that the log knows it by. */
async function reviveBranch(git: UserGit, journal: Journal, name: string): Promise<void> {
  if (await commitNamed(git, `refs/heads/${name}`)) return;
  const known = journal.events.flatMap((event) =>
    event.type === 'branch_opened' || event.type === 'branch_archived' || event.type === 'committed'
      ? event.commit
      : [],
  );
  const commit = await commitNamed(git, known.at(-1) ?? 'HEAD');
  if (!commit)
    throw new ProblemError(
      `The branch ${name} has been deleted, and its commits are gone. Make a branch of that name, and restore again.`,
    );
  await git(['branch', '--no-track', '--', name, commit]);
}

async function remake(
  services: Services,
  conversation: Conversation,
  place: Place,
  signal: AbortSignal,
): Promise<void> {
  const { journal, project } = conversation;
  const { name, root, checkout } = place;
  const uses = { home: services.home, worktrees: services.worktrees, project: project.path };
  await asUser(checkout, signal, async (git) => {
    await requireFree(git, name, root);
    await reviveBranch(git, journal, name);
    const saved = savedState(journal);
    const savedAt = saved && (await commitNamed(git, saved.commit));
    const commit = savedAt ?? (await sharedCommit(git, name)) ?? 'HEAD';
    await wholeOrNot(conversation, place, undefined, async () => {
      // Git still lists a worktree whose folder was deleted by hand.
      await git(['worktree', 'remove', '--force', '--force', root], { exitCodes: [0, 128] });
      const { start } = await makeWorktree(uses, place, { commit, uncommitted: [] }, signal);
      if (!saved) return journal.append({ type: 'branch_opened', name, commit, start });
      // Where newer commits have changed the same lines, the saved lines win, because git still has the others.
      const change = { base: start.base, result: saved.tree };
      const outcome = await project.folder().land(change, { id: 'branch', side: 'theirs', signal });
      if (outcome.kind !== 'landed') {
        const cause = outcome.kind === 'conflict' ? ` (${outcome.detail})` : '';
        throw new ProblemError(
          `The uncommitted work of ${name} could not be put back${cause}. It is kept. Move the branch back to ${saved.commit}, and restore again.`,
        );
      }
      await outcome.acknowledge();
      journal.append({ type: 'branch_restored' });
    });
  });
}

/** Puts a conversation back on the list, and cures whatever is wrong with its worktree. The caller holds it. */
export async function restore(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const { home, conversationId } = conversation.journal;
  const place = placeOf(home, conversation.info());
  if (place) {
    requireFolder(conversation.project.path);
    await removeNoted(home, conversationId);
    if (!existsSync(place.root)) await remake(services, conversation, place, signal);
    else if (!isLinked(place)) await relink(place, signal);
    else if ((await faultOf(conversation))?.kind === 'switched')
      await asUser(place.root, signal, (git) => git(['switch', '--no-guess', place.name]));
  }
  if (conversation.info().archived) conversation.update({ archived: false, updatedAt: Date.now() });
}
