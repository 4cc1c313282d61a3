import { splitLines } from '../../../src-shared/text';
import type { FileEdit, Reading } from './read-work';
import { surplusOf, WORD } from './transplant';

/**
 * Returns the edits that put back uncommitted lines of the user's which an earlier edit took out, as when an agent
 * deletes a file and writes it again. Seen alone, such an edit would pass for the author of those lines.
 */
export function puttingBack({ edits, committed, folder, familyOf }: Reading): Set<FileEdit> {
  const found = new Set(edits.filter((edit) => restoresUncommitted(edit, folder.get(edit.path)?.text ?? '')));
  for (const family of Map.groupBy(edits, ({ path }) => familyOf(path)).values()) {
    if (family.length < 2) continue;
    const paths = new Set(family.map(({ oldPath }) => oldPath));
    const known = new Set([...paths].flatMap((path) => splitLines(committed.get(path)?.text ?? '')));
    const taken = new Set<string>();
    for (const edit of family) {
      for (const [line, more] of surplusOf(splitLines(edit.before?.text ?? ''), splitLines(edit.after?.text ?? ''))) {
        if (more < 0 && !known.has(line) && WORD.test(line)) taken.add(line);
        else if (more > 0 && taken.has(line)) found.add(edit);
        else if (more > 0) known.add(line);
      }
    }
  }
  return found;
}

/** Whether an undo brings back lines that the folder had and the reverted commit's parent did not. */
function restoresUncommitted({ before, after, formerly }: FileEdit, inFolder: string): boolean {
  if (formerly === undefined) return false;
  const uncommitted = new Set(splitLines(inFolder)).difference(new Set(splitLines(formerly)));
  const added = surplusOf(splitLines(before?.text ?? ''), splitLines(after?.text ?? ''));
  return added.entries().some(([line, more]) => more > 0 && uncommitted.has(line) && WORD.test(line));
}
