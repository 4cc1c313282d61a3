import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { EventBody, EventOf, LogEvent, Start } from '../../../../src-shared/log/events';
import { isUnlanded, type Run } from '../../../../src-shared/log/runs';
import { removeFileSync } from '../../../common/held-files';
import { namesIn } from '../../../worktrees/files';
import type { Journal } from '../../conversation/journal';

type Leftovers = Omit<EventOf<'leftovers'>, 'type' | 'runId' | 'seq' | 'at'>;

export const KEPT_IS_GONE = 'The worktree that held its unsaved work is gone. Only what was saved before is left.';

/** A worktree that outlasts its run, because it is the only copy of some of the work. */
export interface Kept {
  taken: EventOf<'worktree_taken'>;
  /** With `unsaved` nothing was captured, so recovery tries again. With `too_large` all that fits was captured. */
  why: 'unsaved' | 'too_large';
}

export function keptWorktree(journal: Journal, runId: string): Kept | undefined {
  let taken: Kept['taken'] | undefined;
  let kept: Kept | undefined;
  let isFromNote = false;
  for (const event of journal.eventsOf(runId)) {
    if (event.type === 'worktree_taken') {
      taken = event;
      if (kept?.taken.worktreeId === event.worktreeId) kept = { ...kept, taken };
      // An earlier release resumed such a run in another worktree, which has its newer work.
      else if (isFromNote) kept = undefined;
    } else if (event.type === 'leftovers' && event.worktree) {
      const { id, state } = event.worktree;
      isFromNote = false;
      const about = [kept?.taken, taken].find((each) => each?.worktreeId === id);
      kept = about && state !== 'released' ? { taken: about, why: state } : undefined;
    } else if (event.type === 'warning' && taken && event.keptWorktree) {
      kept = { taken, why: 'unsaved' };
      isFromNote = true;
    } else if (event.type === 'landing_changed' && event.landing.state === 'discarded' && kept?.why === 'too_large') {
      kept = undefined;
    }
  }
  return kept;
}

/** Returns the start that a kept worktree's work is measured against. Work that has landed since is not a change. */
export function startOfKept(journal: Journal, { taken }: Kept): Start {
  const since = journal.eventsOf(taken.runId).filter(({ seq }) => seq > taken.seq);
  const states = since.flatMap((event) => (event.type === 'landing_changed' ? event.landing.state : []));
  if (states.findLast((state) => state === 'landed' || state === 'undone') !== 'landed') return taken.start;
  const next = since.find(({ type }) => type === 'worktree_taken' || type === 'run_captured');
  const base = next?.type === 'run_captured' ? next.change.result : taken.start.tree;
  return { ...taken.start, base, tree: base, builtOn: [], conflicts: [], beforeSetUp: undefined };
}

/** Whether the run has work that waits for the user, as a change or in a kept worktree. */
export function isWaiting(journal: Journal, run: Run): boolean {
  return isUnlanded(run) || keptWorktree(journal, run.id) !== undefined;
}

function latestLeftovers(journal: Journal, runId: string): EventOf<'leftovers'> | undefined {
  return journal.eventsOf(runId).findLast((event) => event.type === 'leftovers');
}

/** Returns the event that says what a run has left apart from its change, unless there is nothing new to say. */
export function leftoversEvent(journal: Journal, runId: string, leftovers: Leftovers): EventBody[] {
  const last = latestLeftovers(journal, runId);
  const gist = ({ repository, worktree, notes }: Leftovers): string => JSON.stringify([repository, worktree, notes]);
  const isKnown = gist(leftovers) === gist(last ?? { notes: [] });
  return isKnown ? [] : [{ type: 'leftovers', runId, ...leftovers }];
}

/** Gives up a run's kept worktree, so that its space can be freed. */
export function dropKept(journal: Journal, runId: string): void {
  const id = keptWorktree(journal, runId)?.taken.worktreeId;
  if (id) journal.append({ type: 'leftovers', runId, worktree: { id, state: 'released' }, notes: [] });
}

/** Returns the run's own `.git` as it was last saved, unless the user has dropped it since. */
export function savedRepository(journal: Journal, runId: string): Leftovers['repository'] {
  return journal
    .eventsOf(runId)
    .filter((event) => event.type === 'leftovers')
    .findLast(({ repository, isDropped }) => repository ?? isDropped)?.repository;
}

/** Whether the run has work in a stash or on a side branch, which is not part of its change. */
export function hasLeftWork(journal: Journal, runId: string): boolean {
  return latestLeftovers(journal, runId)?.hasLeftWork ?? false;
}

/** Logs that a run's change and its `.git` are given up, so that nothing promises them or tries to use them. */
export function noteDropped(journal: Journal, run: Run): void {
  if (!run.change?.files.length && !savedRepository(journal, run.id)) return;
  const notes = [
    "Its work was dropped to free space. If it is sent a message, it starts again from the project's files.",
  ];
  journal.append({ type: 'leftovers', runId: run.id, isDropped: true, notes });
}

/** Whether the user has dropped the run's work since the run last had a worktree. */
export function wasJustDropped(journal: Journal, runId: string): boolean {
  const last = journal.eventsOf(runId).findLast(({ type }) => type === 'leftovers' || type === 'worktree_taken');
  return last?.type === 'leftovers' && last.isDropped === true;
}

export function isUnreadable(event: LogEvent): boolean {
  return event.type === 'warning' && event.unreadable === true;
}

/**
 * Lists the conversations whose worktrees hold unsaved work. Each is marked by an empty file, so that recovery need not
 * read every conversation's log to learn which worktrees it must not wipe.
 */
export function unsavedConversations(home: string): string[] {
  return namesIn(join(home, 'unsaved'));
}

export function isMarkedUnsaved({ home, conversationId }: Journal): boolean {
  return existsSync(join(home, 'unsaved', conversationId));
}

export function markUnsaved(home: string, conversationId: string, isUnsaved: boolean): void {
  const file = join(home, 'unsaved', conversationId);
  if (!isUnsaved) return removeFileSync(file);
  mkdirSync(join(home, 'unsaved'), { recursive: true });
  writeFileSync(file, '', { flush: true });
}
