import type { ListedChange } from './changes-of';
import { urgencyOf } from './concerns';

const GROUPS = ['Needs a look', 'Ready to land', 'Landed', 'Still working', 'Set aside'] as const;
export type Group = (typeof GROUPS)[number];

/** A rank is its group's place times this, plus a place within the group. */
const GROUP_SIZE = 100;

/** Each change's rank, by its id. */
export type Ranks = ReadonlyMap<string, number>;

function rankOf({ kind, concerns: [concern] }: ListedChange): number {
  const at = (group: Group, place = 0): number => GROUPS.indexOf(group) * GROUP_SIZE + place;
  switch (kind) {
    case 'pending':
      return concern ? at('Needs a look', urgencyOf(concern)) : at('Ready to land');
    case 'total':
      return at('Landed');
    case 'edits':
      return at('Landed', 1);
    case 'landed':
      return at('Landed', 2 + urgencyOf(concern));
    case 'working':
      return at('Still working');
    case 'given_up':
      return at('Set aside');
  }
}

export function groupOf(rank: number): Group {
  return GROUPS[Math.floor(rank / GROUP_SIZE)] ?? 'Set aside';
}

/**
 * Ranks the changes. One that was ranked before keeps its place when it is dealt with, so that a reader can work down
 * the list. It moves only to a group further up, or when its run finishes. Returns `before` if nothing moves.
 */
export function ranksOf(changes: readonly ListedChange[], before: Ranks = new Map()): Ranks {
  const ranks = changes.map((change): [string, number] => {
    const [old, now] = [before.get(change.id), rankOf(change)];
    if (old === undefined || groupOf(old) === 'Still working') return [change.id, now];
    return [change.id, now < old && groupOf(now) !== groupOf(old) ? now : old];
  });
  return ranks.every(([id, rank]) => before.get(id) === rank) ? before : new Map(ranks);
}

export function inOrder(changes: readonly ListedChange[], ranks: Ranks): ListedChange[] {
  return changes.toSorted((a, b) => (ranks.get(a.id) ?? 0) - (ranks.get(b.id) ?? 0));
}

/** Whether a change is listed in a group that it has since left. */
export function isOutOfOrder(changes: readonly ListedChange[], ranks: Ranks): boolean {
  return changes.some((change) => groupOf(rankOf(change)) !== groupOf(ranks.get(change.id) ?? 0));
}
