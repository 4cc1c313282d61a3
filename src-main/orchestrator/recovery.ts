import type { EventOf } from '../../src-shared/events';
import { isActive, type Run } from '../../src-shared/runs';
import { closeOpenCalls } from '../loop/calls';
import { lastText } from '../loop/history';
import { missingRoles, openDeliberations } from './deliberations';
import type { Journal } from './journal';
import { lastSignOfLife } from './last-sign';
import { INTERRUPTED } from './scheduler';
import type { Team } from './team';
import { saveChanges } from './workspace';

/**
 * Closes all that a dead process left open in a conversation. The caller holds the conversation's lock, which is
 * how it knows that the process is dead. No request is sent and no command is run.
 */
export async function closeInterrupted(team: Team): Promise<void> {
  const { journal } = team;
  const answered = new Set(journal.all('approval_answered').map(({ approvalId }) => approvalId));
  for (const { approval } of journal.all('approval_asked')) {
    if (!answered.has(approval.id))
      journal.append({ type: 'approval_answered', approvalId: approval.id, answer: 'no' });
  }
  for (const run of journal.runsWhere(isActive)) await closeRun(team, run);
  for (const { id } of journal.runsWhere(({ activity }) => activity !== null)) {
    journal.append({ type: 'run_activity', runId: id, activity: null });
  }
  for (const { deliberationId } of openDeliberations(journal)) {
    const missing = missingRoles(journal, deliberationId);
    journal.append({ type: 'deliberation_ended', deliberationId, answer: '', missing, note: INTERRUPTED.message });
  }
  if (
    journal.events.findLast(({ type }) => type === 'main_started' || type === 'main_ended')?.type === 'main_started'
  ) {
    closeOpenCalls(journal.transcript(null));
    journal.append({ type: 'main_ended', outcome: 'failed', problem: { message: INTERRUPTED.message } });
  }
}

/** The worktree that a run held when it was interrupted, if its files have not been saved since. */
export function heldWorktree(journal: Journal, runId: string): EventOf<'worktree_taken'> | undefined {
  const marks = ['worktree_taken', 'run_captured', 'landing_changed', 'run_ended'];
  const last = journal.eventsOf(runId).findLast(({ type }) => marks.includes(type));
  return last?.type === 'worktree_taken' ? last : undefined;
}

async function closeRun(team: Team, run: Run): Promise<void> {
  const { journal } = team;
  closeOpenCalls(journal.transcript(run.id));
  const held = heldWorktree(journal, run.id);
  if (held) {
    await using worktree = await team.project().reclaim(held.worktreeId);
    if (worktree) await saveChanges(team, run.id, worktree, held.start);
  }
  const summary = run.sealedFiles ? '' : lastText(journal.eventsOf(run.id));
  journal.append({
    type: 'run_ended',
    runId: run.id,
    state: 'aborted',
    reason: INTERRUPTED.message,
    summary,
    lastSeenAt: lastSignOfLife(journal, run.id),
  });
}
