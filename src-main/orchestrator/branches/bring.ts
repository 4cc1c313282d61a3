import { posix } from 'node:path';
import type { BringPreview } from '../../../src-shared/commands/branches';
import type { Request } from '../../../src-shared/ipc';
import type { Change } from '../../../src-shared/log/changes';
import type { EventBody, EventOf } from '../../../src-shared/log/events';
import { pathsOf } from '../../../src-shared/log/record';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { differingFrom, listed } from '../../worktrees/branches/user-files';
import { commitNamed, requireSettled } from '../../worktrees/user-git/repository-state';
import type { Tree, Worktrees } from '../../worktrees/worktrees';
import type { Conversation } from '../conversation/conversation';
import type { Journal } from '../conversation/journal';
import { type Receipt, writeRecorded } from '../landings/receipts';
import { asUser } from '../projects/as-user';
import { branchLosses } from './archive';
import { requireInOrder } from './fault';
import { type Place, requirePlace } from './places';
import { sharedCommit } from './start';

const DOING = 'bring the branch';

/** Returns the bringings since the worktree was made that have not been undone, oldest first. */
function standing(journal: Journal): EventOf<'branch_brought'>[] {
  const since = journal.all('branch_opened').at(-1)?.seq ?? 0;
  const undone = new Set(journal.all('branch_taken_back').map(({ broughtSeq }) => broughtSeq));
  return journal.all('branch_brought').filter(({ seq }) => seq > since && !undone.has(seq));
}

/**
 * Returns the files that the user's folder has just as a commit does which the branch has come to share with it, by a
 * merge in either direction. For these the branch already builds on the user's version.
 */
function mergedSince(place: Place, began: string, signal: AbortSignal | undefined): Promise<string[]> {
  return asUser(place.checkout, signal, async (git) => {
    const shared = await sharedCommit(git, place.name);
    if (!shared || shared === began || !(await commitNamed(git, began))) return [];
    const moved = new Set(await listed(git, ['diff-tree', '-r', '--name-only', began, shared]));
    const same = moved.difference(new Set(await differingFrom(git, shared)));
    return [...same].map((path) => posix.relative(`/${place.prefix}`, `/${path}`));
  });
}

/** Returns the branch's work that the user's folder lacks, and that folder's files, as trees of the folder's store. */
async function workToBring(
  worktrees: Worktrees,
  conversation: Conversation,
  signal?: AbortSignal,
): Promise<{ change: Change; present: Tree; onto: string | null }> {
  const { journal, project } = conversation;
  await requireInOrder(conversation);
  const place = requirePlace(journal.home, conversation.info());
  const opened = journal.all('branch_opened').at(-1);
  if (!opened) throw new ProblemError(`Where ${place.name} began is not in the log. Merge it with git instead.`);
  const { branch: onto } = await asUser(project.path, signal, (git) => requireSettled(git, DOING));
  await asUser(place.root, signal, (git) => requireSettled(git, DOING));
  const [own, theirs] = [project.folder(), worktrees.project(project.path)];
  const [now, present] = await Promise.all([own.snapshot({ signal }), theirs.snapshot({ signal })]);

  // The branch may have dropped its copy of the user's uncommitted work, and that must not take the user's own away.
  const withCopies = await own.merge(now, opened.start);
  const result = await worktrees.branches.graft(place.dir, withCopies.tree, now, withCopies.conflicts);
  const earlier = standing(journal);
  await worktrees.branches.copyTrees(place.dir, project.path, [
    opened.start.result,
    result,
    ...earlier.map(({ tree }) => tree),
  ]);

  const changedIn = async (change: Change): Promise<Set<string>> => new Set(pathsOf(await theirs.files(change)));
  const graft = (tree: Tree, donor: Tree, paths: Iterable<string>): Promise<Tree> =>
    worktrees.branches.graft(project.path, tree, donor, [...paths]);
  let base = opened.start.result;
  let thrownAway = new Set<string>();
  for (const { tree, applied } of earlier) {
    // A file that the user has put back as it was before is brought again.
    const notAsBefore = await changedIn({ base: applied.base, result: present });
    thrownAway = thrownAway.union((await changedIn(applied)).difference(notAsBefore));
    base = await graft(tree, base, thrownAway);
  }
  const merged = new Set(await mergedSince(place, opened.commit, signal));
  base = await graft(base, present, merged.intersection(await changedIn({ base, result })));
  return { change: { base, result }, present, onto };
}

export async function previewBring(
  worktrees: Worktrees,
  conversation: Conversation,
  signal: AbortSignal,
): Promise<BringPreview> {
  const { change, present, onto } = await workToBring(worktrees, conversation, signal);
  const theirs = worktrees.project(conversation.project.path);
  const { tree, conflicts } = await theirs.merge(present, change, { asLanding: true });
  const clean = await worktrees.branches.graft(theirs.dir, tree, change.result, conflicts);
  const files = await theirs.files({ base: present, result: clean });
  const ignored = (await branchLosses(conversation))?.ignored ?? [];
  return { files, conflicts, ignored, onto, undoable: standing(conversation.journal).at(-1)?.paths ?? [] };
}

function receiptOf(event: EventBody): Receipt {
  return { entries: [], moves: [], events: [event] };
}

/** Writes the branch's work to the user's folder as uncommitted changes, whole or not at all. Returns the files. */
export async function bring(
  worktrees: Worktrees,
  conversation: Conversation,
  { side, settles }: Request<'branch.bring'>,
  signal: AbortSignal,
): Promise<string[]> {
  const { change } = await workToBring(worktrees, conversation, signal);
  if (change.base === change.result) return [];
  const theirs = worktrees.project(conversation.project.path);
  const options = { signal, settles, side: side && ({ user: 'ours', branch: 'theirs' } as const)[side] };
  const outcome = await writeRecorded(conversation.journal, theirs, [change], options, async ({ base, result }) => {
    const paths = pathsOf(await theirs.files({ base, result }));
    return receiptOf({ type: 'branch_brought', tree: change.result, applied: { base, result }, paths });
  });
  if (outcome.kind === 'landed') return outcome.paths;
  throw new ProblemError(
    outcome.kind === 'conflict' && outcome.rework
      ? `Nothing was brought, because your folder has other changes to the same lines of ${listSome(outcome.paths)}. Choose whose lines to keep there, or merge your work into the branch first.`
      : `Nothing was brought. ${outcome.kind === 'conflict' ? outcome.detail : 'Try again.'}`,
  );
}

/** Takes the latest bringing out of the user's folder again. Their other edits stay. */
export async function takeBack(
  worktrees: Worktrees,
  { journal, project }: Conversation,
  signal: AbortSignal,
): Promise<void> {
  const last = standing(journal).at(-1);
  if (!last) throw new ProblemError('Nothing has been brought into your folder.');
  const reversal = { reverses: [{ change: last.applied, paths: last.paths, followsRenames: false }], restore: [] };
  const outcome = await writeRecorded(journal, worktrees.project(project.path), [reversal], { signal }, async () =>
    receiptOf({ type: 'branch_taken_back', broughtSeq: last.seq }),
  );
  if (outcome.kind === 'landed') return;
  const files = listSome(outcome.kind === 'refused' ? last.paths : outcome.paths);
  throw new ProblemError(
    `Nothing was undone, because you have changed the same lines of ${files} since. Take those edits back first.`,
  );
}
