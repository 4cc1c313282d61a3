import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Log } from '../../storage/log';
import type { Claim } from '../../worktrees/store/store-upkeep';

const EVENTS_IN_A_PAGE = 100;
const OBJECT_ID = /(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])/g;
/** Quotation marks inside a JSON string are escaped, so these patterns match only an event's own fields. */
const WORKTREE_ID = /"worktreeId":"([^"]+)"/;
const LEFT_WORKTREE = /"worktree":\{"id":"([^"]+)","state":"(\w+)"/;
const DISCARD = /"type":"landing_changed".*"state":"discarded"/;
const CAPTURE = '"type":"run_captured"';

export interface Needs {
  worktrees: Map<string, Claim>;
  /** This holds everything that looks like the id of a git object. */
  objects: Set<string>;
}

/**
 * Returns what these conversations need of their store, leaving out the `dropped` runs. It searches their events as
 * text, a page at a time, so it finds an id in any field, even a field of a later release. Returns null if an event is
 * too damaged to tell.
 */
export async function needsOf(
  log: Log,
  conversationIds: readonly string[],
  dropped: ReadonlySet<string> = new Set(),
): Promise<Needs | null> {
  const needs: Needs = { objects: new Set(), worktrees: new Map() };
  const latestWorktree = new Map<string, string>();
  const tooLarge = new Map<string, string>();
  for (const id of conversationIds) {
    for (let after: number | undefined = 0; after !== undefined; await yieldToEventLoop()) {
      const page = log.rawEvents(id, after, EVENTS_IN_A_PAGE);
      for (const { body, isWhole, runId } of page) {
        if (!isWhole) return null;
        if (dropped.has(runId)) continue;
        for (const [object] of body.matchAll(OBJECT_ID)) needs.objects.add(object);
        const taken = WORKTREE_ID.exec(body)?.[1];
        const [, left, state] = LEFT_WORKTREE.exec(body) ?? [];
        const [latest, partlySaved] = [latestWorktree.get(runId), tooLarge.get(runId)];
        if (taken) {
          needs.worktrees.set(taken, 'unsaved');
          latestWorktree.set(runId, taken);
          tooLarge.delete(runId);
        } else if (left) {
          needs.worktrees.set(left, state === 'released' ? 'released' : 'kept');
          if (state === 'too_large') tooLarge.set(runId, left);
          else tooLarge.delete(runId);
        } else if (partlySaved && DISCARD.test(body)) needs.worktrees.set(partlySaved, 'released');
        else if (latest && body.includes(CAPTURE) && needs.worktrees.get(latest) === 'unsaved')
          needs.worktrees.set(latest, 'captured');
      }
      after = page.length < EVENTS_IN_A_PAGE ? undefined : page.at(-1)?.seq;
    }
  }
  return needs;
}
