import type { EventOf, LogEvent, Start } from '../../../src-shared/log/events';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { logSwallowed } from '../../common/diagnostics';
import { closeOpenCalls } from '../../loop/calls';
import { lastText } from '../../loop/history';
import type { ProjectFolder } from '../../worktrees/worktrees';
import { settleCommit } from '../commits/endings';
import type { OpenProject } from '../projects/open-project';
import { wholeSummary } from '../runs/follow-ups';
import { INTERRUPTED } from '../runs/scheduler';
import {
  dropKept,
  isMarkedUnsaved,
  isUnreadable,
  KEPT_IS_GONE,
  keptWorktree,
  markUnsaved,
  startOfKept,
} from '../runs/work/kept-work';
import { keepUnsaved, saveChanges } from '../runs/work/save-changes';
import { endDeliberation } from './deliberation-ending';
import { openDeliberations } from './deliberations';
import type { Journal } from './journal';

/** These events show that a run was at work. Recovery and the user can log other events in the run's name. */
const SIGNS = new Set<LogEvent['type']>([
  'run_started',
  'worktree_taken',
  'reply',
  'charged',
  'retrying',
  'compacted',
  'tool_started',
  'command_waiting',
  'command_waited',
  'job_ended',
]);

type Taken = EventOf<'worktree_taken'>;

/**
 * Closes all that a dead process left open in a conversation. The caller holds the conversation's lock, which is
 * how it knows that the process is dead. No request is sent and no agent's command is run.
 */
export async function closeInterrupted(journal: Journal, project: OpenProject): Promise<void> {
  const answered = new Set(journal.all('approval_answered').map(({ approvalId }) => approvalId));
  for (const { approval } of journal.all('approval_asked')) {
    if (!answered.has(approval.id))
      journal.append({ type: 'approval_answered', approvalId: approval.id, answer: 'no', code: INTERRUPTED.code });
  }
  // A repository that cannot be read now must not keep the conversation from opening. The next command tries again.
  await settleCommit({ journal, project }).catch((error: unknown) => logSwallowed('settling a commit', error));
  if (isMarkedUnsaved(journal)) await saveUnsaved(journal, project);
  for (const run of journal.runsWhere(isActive)) await closeRun(journal, project, run);
  for (const { id } of journal.runsWhere(({ activity }) => activity !== null)) {
    journal.append({ type: 'run_activity', runId: id, activity: null });
  }
  for (const { deliberationId } of openDeliberations(journal)) {
    endDeliberation(journal, deliberationId, { answer: null, note: INTERRUPTED.message, code: INTERRUPTED.code });
  }
  if (journal.all('turn_started').at(-1)?.caller !== undefined) closeOpenCalls(journal.transcript(null));
  if (
    journal.events.findLast(({ type }) => type === 'main_started' || type === 'main_ended')?.type === 'main_started'
  ) {
    closeOpenCalls(journal.transcript(null));
    journal.append({ type: 'main_ended', outcome: 'failed', problem: { message: INTERRUPTED.message } });
  }
}

/** Returns the worktree that a run still needs: a kept one that was not saved, or else the one that it works in. */
export function heldWorktree(journal: Journal, runId: string): Taken | undefined {
  return keptWorktree(journal, runId)?.taken ?? worktreeInUse(journal, runId);
}

/** Lists the worktrees that must not be wiped. If an event is unreadable, that is every leased one in the project. */
export function neededWorktrees(journal: Journal, folder: ProjectFolder): string[] {
  const held = [...journal.runs.keys()].flatMap((id) => [heldWorktree(journal, id), worktreeInUse(journal, id)]);
  const unknown = journal.events.some(isUnreadable) ? folder.leased() : [];
  return [...held.flatMap((taken) => taken?.worktreeId ?? []), ...unknown];
}

/** Returns the worktree that a run works in, or worked in when it was interrupted, unless its files have been saved. */
function worktreeInUse(journal: Journal, runId: string): Taken | undefined {
  const marks = ['worktree_taken', 'run_captured', 'landing_changed', 'run_ended'];
  const last = journal.eventsOf(runId).findLast(({ type }) => marks.includes(type));
  return last?.type === 'worktree_taken' ? last : undefined;
}

/** Saves the worktrees that an earlier recovery or capture could not save. */
async function saveUnsaved(journal: Journal, project: OpenProject): Promise<void> {
  const isUnsaved = ({ id }: Run): boolean => keptWorktree(journal, id)?.why === 'unsaved';
  for (const { id } of journal.runsWhere((run) => !isActive(run) && isUnsaved(run))) {
    const kept = keptWorktree(journal, id);
    if (!kept) continue;
    await save(journal, project, kept.taken, startOfKept(journal, kept));
    if (journal.run(id).state === 'failed' && !keptWorktree(journal, id))
      journal.warn(id, 'Its work has since been saved.');
  }
  const isInDoubt = journal.runsWhere(isUnsaved).length > 0 || journal.events.some(isUnreadable);
  if (!isInDoubt) markUnsaved(journal.home, journal.conversationId, false);
}

/** Saves a worktree's files as its run's change. If anything fails, the worktree is kept for a later try. */
async function save(journal: Journal, project: OpenProject, { runId, worktreeId }: Taken, start: Start): Promise<void> {
  const run = journal.run(runId);
  const unfetched =
    isActive(run) && run.machine ? `Muster was interrupted while it worked on ${run.machine}.` : undefined;
  try {
    await using worktree = await project.folder().reclaim(worktreeId, start.tree);
    if (worktree) {
      // Until a capture has succeeded, the worktree is the only copy of the work.
      worktree.keep();
      await project.mount(worktree);
      await saveChanges(
        { journal, project },
        runId,
        { worktree, start },
        { capture: async (written) => ({ ...(await worktree.capture(written)), unfetched }) },
      );
      return;
    }
  } catch (error) {
    return keepUnsaved(journal, runId, { id: worktreeId }, error);
  }
  if (keptWorktree(journal, runId)?.taken.worktreeId !== worktreeId) return;
  dropKept(journal, runId);
  journal.warn(runId, KEPT_IS_GONE);
}

async function closeRun(journal: Journal, project: OpenProject, run: Run): Promise<void> {
  closeOpenCalls(journal.transcript(run.id));
  const held = worktreeInUse(journal, run.id);
  if (held) await save(journal, project, held, held.start);
  const events = journal.eventsOf(run.id);
  const summary = run.sealedFiles ? '' : (wholeSummary(run, events) ?? lastText(events));
  journal.append({
    type: 'run_ended',
    runId: run.id,
    state: 'aborted',
    reason: INTERRUPTED.message,
    code: INTERRUPTED.code,
    summary,
    lastSeenAt: lastSignOfLife(journal, run.id),
  });
}

function isSign(event: LogEvent): boolean {
  if (event.type === 'tool_ended') return !event.interrupted;
  return event.type === 'run_activity' ? event.activity !== null : SIGNS.has(event.type);
}

/** Returns the time at which a crashed run, or any run below it, was last seen at work. */
function lastSignOfLife(journal: Journal, runId: string): number {
  const children = journal.runsWhere(({ parentId }) => parentId === runId);
  const own = journal.eventsOf(runId).findLast(isSign)?.at ?? 0;
  return Math.max(own, ...children.map(({ id }) => lastSignOfLife(journal, id)));
}
