import { type Change, isSame, merge, reversed } from './files.ts';

/** Some files and hunks of a work, which landed by themselves. */
export interface Part {
  change: Change;
  /** The work's `base` when the part landed. */
  base: number;
  /** Whether it was undone, and waits with the rest again. */
  isReturned?: boolean;
}

/** Returns what is left of a change once `part` has been made, or with a reversed part, the two as one change. */
export function after(change: Change, part: Change): Change {
  const rest = new Map(change);
  for (const [id, edit] of part) {
    const { from, to } = change.get(id) ?? { from: edit.from, to: edit.from };
    const next = merge(new Map(from ? [[id, from]] : []), [new Map([[id, edit]])], 'user', true).tree.get(id);
    if (isSame(next, to)) rest.delete(id);
    else rest.set(id, { from: next, to });
  }
  return rest;
}

/** Returns the parts, oldest first, and the rest as one change. */
export function joined(parts: readonly Part[], rest: Change): Change {
  return parts.reduceRight((whole, { change }) => after(whole, reversed(change)), rest);
}
