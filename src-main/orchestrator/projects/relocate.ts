import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import { isBusy } from '../../../src-shared/conversations';
import { ProblemError } from '../../../src-shared/problem';
import { logFault } from '../../common/diagnostics';
import { PendingCleanups } from '../../storage/cleanups';
import { keyOf } from '../../worktrees/paths';
import type { Traces } from '../../worktrees/worktrees';
import { placeOf } from '../branches/places';
import { relink } from '../branches/worktree';
import { type Conversation, lockConversation } from '../conversation/conversation';
import { hasLeftWork, keptWorktree } from '../runs/work/kept-work';
import type { Services } from '../services';

const MOST_TREES = 5;

function tracesOf(conversations: readonly Conversation[]): Traces {
  const starts = conversations
    .filter((conversation) => !conversation.info().branch)
    .flatMap(({ journal }) => journal.all('worktree_taken'))
    .sort((a, b) => b.seq - a.seq)
    .map(({ start }) => start);
  const branched = conversations.flatMap(({ journal }) => journal.all('branch_opened'));
  return {
    commits: [...new Set([...starts.flatMap(({ head }) => head ?? []), ...branched.map(({ commit }) => commit)])],
    trees: [...new Set(starts.map(({ base }) => base))].slice(0, MOST_TREES),
  };
}

/** Moves a project's conversations, snapshots, worktrees and settings to its new path. */
export async function moveProject(
  { home, worktrees, settings }: Pick<Services, 'home' | 'worktrees' | 'settings'>,
  conversations: readonly Conversation[],
  from: string,
  to: string,
  isLinked: boolean,
): Promise<void> {
  for (const conversation of conversations.filter((each) => isBusy(each.info()))) {
    using lock = lockConversation(home, conversation.info().id);
    if (!lock) throw new ProblemError(`A conversation is still at work in ${from}. Stop it, then try again.`);
  }
  await worktrees.moved(from, to, tracesOf(conversations));
  const { projects } = settings.current();
  if (projects[from] && !projects[to]) settings.set(['projects', to], projects[from]);
  for (const conversation of conversations) {
    const { id, scratch } = conversation.info();
    // The old store still has copies of the conversation's snapshots, which must be removed when it is deleted.
    new PendingCleanups(home).add({ conversationId: id, target: keyOf(from) });
    conversation.update({ project: to, scratch: scratch && isLinked });
  }
  for (const conversation of conversations) {
    const place = placeOf(home, conversation.info());
    // A worktree that cannot be linked now says so when its conversation is opened.
    if (!place) await renameKeptWorktrees(conversation, from, to);
    else if (existsSync(place.root)) await relink(place, undefined).catch(logFault);
  }
}

/** Updates the notes that say where a run's worktree is kept, because that path contains the store's key. */
async function renameKeptWorktrees(conversation: Conversation, from: string, to: string): Promise<void> {
  const { journal } = conversation;
  const [old, now] = [`${sep}${keyOf(from)}${sep}`, `${sep}${keyOf(to)}${sep}`];
  for (const { id, leftoverNotes = [] } of journal.runsWhere((run) => keptWorktree(journal, run.id) !== undefined)) {
    if (!leftoverNotes.some((note) => note.includes(old))) continue;
    const notes = leftoverNotes.map((note) => note.replace(old, now));
    const leftovers = { type: 'leftovers', runId: id, notes, hasLeftWork: hasLeftWork(journal, id) } as const;
    await conversation.command(() => journal.append(leftovers));
  }
}
