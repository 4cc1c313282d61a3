import type { EventBody } from '../../../../src-shared/log/events';
import { isGivenUp } from '../../../../src-shared/log/runs';
import { messageOf } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import type { Workspace } from '../../../workspaces/workspace';
import type { Capture } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { keptWorktree, leftoversEvent, markUnsaved } from './kept-work';
import { type Held, takesBackOf } from './users-work';

interface Uses {
  journal: Journal;
  project: OpenProject;
}

const DISK_FULL = /ENOSPC|EDQUOT|no space left|not enough space|out of diskspace|quota exceeded/i;

/**
 * Saves a worktree's files as the run's change, and returns null. If they cannot all be saved, the worktree is kept,
 * the run's notes say why, and the reason for the run's failure is returned.
 */
export async function saveChanges(
  uses: Uses,
  runId: string,
  held: Held,
  workspace: Pick<Workspace, 'capture'> = held.worktree,
): Promise<string | null> {
  const { journal } = uses;
  const { worktree } = held;
  const { id } = worktree;
  try {
    const written = journal.family(runId).flatMap(({ evidence }) => evidence.written);
    const {
      repository,
      notes: own = [],
      hasLeftWork,
      leftOut = [],
      unfetched,
      ...capture
    } = await workspace.capture(written);
    const notes = unfetched && !held.goesOn ? [...own, `Some of its work may not have come back: ${unfetched}`] : own;
    const events = await changeEvents(uses, runId, held, capture);
    const tooLarge = leftOut.length > 0 ? `${listSome(leftOut)} ${leftOut.length > 1 ? 'are' : 'is'} too large` : null;
    const wasKept = keptWorktree(journal, runId)?.taken.worktreeId === id;
    const leftovers = leftoversEvent(journal, runId, {
      repository: repository ? { tree: repository, head: held.start.head } : undefined,
      hasLeftWork,
      worktree: tooLarge ? { id, state: 'too_large' } : wasKept ? { id, state: 'released' } : undefined,
      notes: tooLarge
        ? [...notes, `Its change is not whole, because ${tooLarge}. Its worktree is kept at ${worktree.place.dir}.`]
        : notes,
    });
    const all = [...events, ...leftovers];
    if (all.length > 0) journal.appendAll(all);
    if (unfetched) return `Its work could not all be fetched: ${unfetched} Resume it, or land the rest as it is.`;
    return (
      tooLarge &&
      `Its work could not all be saved: ${tooLarge} for a snapshot. Resume it to have that deleted or ignored, or land the rest as it is.`
    );
  } catch (error) {
    worktree.keep();
    if (DISK_FULL.test(messageOf(error))) journal.fail(error);
    try {
      keepUnsaved(journal, runId, { id, dir: worktree.place.dir }, error);
    } catch (unlogged) {
      // Recovery captures the worktree when the log can be written again.
      worktree.leave();
      throw unlogged;
    }
    return `Its work could not be saved: ${messageOf(error)} Nothing is lost. Put that right, then resume it.`;
  }
}

/** Notes that a worktree holds work which is saved nowhere else, so that recovery spares it and tries again. */
export function keepUnsaved(
  journal: Journal,
  runId: string,
  { id, dir }: { id: string; dir?: string },
  cause: unknown,
): void {
  markUnsaved(journal.home, journal.conversationId, true);
  const note = `Its work is not saved yet: ${messageOf(cause)} Its worktree is kept${dir ? ` at ${dir}` : ''}, and Muster tries again each time it starts.`;
  for (const event of leftoversEvent(journal, runId, { worktree: { id, state: 'unsaved' }, notes: [note] }))
    journal.append(event);
}

async function changeEvents(
  { journal, project }: Uses,
  runId: string,
  held: Held,
  { tree: captured, ...beside }: Omit<Capture, 'repository' | 'notes' | 'hasLeftWork' | 'leftOut' | 'unfetched'>,
): Promise<EventBody[]> {
  const folder = project.folder();
  const { start } = held;
  const run = journal.run(runId);
  let tree = captured;
  if (start.conflicts.length) {
    // The change from before the conflict stays in force until every conflict is resolved, so markers can never land.
    const left = await folder.unresolved(
      { base: start.base, result: start.tree },
      tree,
      start.conflicts,
      held.hasFinished,
    );
    if (left.length)
      return tree === start.tree ? [] : [{ type: 'rework_saved', runId, start: { ...start, tree, conflicts: left } }];
    tree = await folder.withoutSpares({ base: start.base, result: tree });
  }
  if (isGivenUp(run) && tree === run.change?.result) return [];
  const trees = { base: start.base, result: tree };
  const files = tree === start.base ? [] : await folder.files(trees);
  if (files.length === 0 && run.landing.state === 'landed') {
    const message = `Its changes to ${listSome(beside.notLanded ?? [])}, which git ignores, do not land.`;
    return beside.notLanded ? [{ type: 'warning', runId, problem: { message } }] : [];
  }
  const verdict = await takesBackOf(journal, runId, held, { tree, files });
  const { builtOn, branch } = start;
  return [{ type: 'run_captured', runId, change: { ...trees, ...beside, files, builtOn, ...verdict, branch } }];
}
