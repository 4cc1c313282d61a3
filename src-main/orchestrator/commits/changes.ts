import { type Uncommitted } from '../../../src-shared/log/commits';
import type { LogEvent } from '../../../src-shared/log/events';
import type { Recorded } from '../../../src-shared/log/record';
import { runName } from '../../../src-shared/log/run-names';
import { oneLine } from '../../../src-shared/text';
import type { Journal } from '../conversation/journal';

const TITLE_LENGTH = 72;

/** The work for one commit. */
export interface Group {
  key: string;
  /** The entry whose run or turn the group is named for. */
  lead: Recorded;
  isUndo: boolean;
  work: Uncommitted[];
}

/** Maps each hook's entry, and each turn that was asked to mend a commit, to the last entry of the commit that failed. */
function mendings(events: readonly LogEvent[]): Map<string, string> {
  const mends = new Map<string, string>();
  let [tried, failed] = ['', ''];
  for (const event of events) {
    if (event.type === 'commit_started') tried = event.pieces.at(-1)?.id ?? '';
    if (event.type === 'commit_failed') failed = tried;
    if (event.type === 'commit_failed' && event.hookEntryId) mends.set(event.hookEntryId, failed);
    if (event.type === 'commit_handed_over') mends.set(event.turnId, failed);
  }
  return mends;
}

function sharesFiles(groups: readonly Group[], work: readonly Uncommitted[]): boolean {
  const paths = new Set(work.flatMap((each) => each.paths));
  return groups.some((group) => group.work.some((each) => each.paths.some((path) => paths.has(path))));
}

/**
 * Sorts work into changes: a run's landings, or a turn's own edits. The work on each file keeps its order, so a change
 * is split in two if another one came between its edits to a file.
 */
export function groupWork({ events }: Pick<Journal, 'events'>, work: readonly Uncommitted[]): Group[] {
  const mends = mendings(events);
  const groups: Group[] = [];
  for (const each of work) {
    const { entry, isUndo } = each;
    const mended = isUndo ? undefined : (mends.get(entry.id) ?? mends.get(entry.turnId));
    const joined = groups.findLast((group) => group.work.some((other) => other.entry.id === mended));
    const key = joined?.key ?? `${isUndo ? 'undo' : 'work'} ${entry.runId ?? entry.turnId}`;
    const at = groups.findLastIndex((group) => group.key === key);
    const [group, later] = [groups[at], groups.slice(at + 1)];
    if (group && !sharesFiles(later, [each])) group.work.push(each);
    else if (group && !sharesFiles(later, group.work))
      groups.splice(at, Infinity, ...later, { ...group, work: [...group.work, each] });
    else groups.push({ key, lead: joined?.lead ?? entry, isUndo, work: [each] });
  }
  return groups;
}

/** Returns the user's message that began a turn. */
export function requestOf({ events }: Pick<Journal, 'events'>, turnId: string): string {
  const start = events.findIndex((event) => event.type === 'turn_started' && event.turnId === turnId);
  const message = events.find(
    (event, at) => at > start && event.type === 'message' && event.origin === 'user' && event.runId === null,
  );
  return message?.type === 'message' ? message.text : '';
}

/** Names a change. The name also serves as its message when no draft can be had. */
export function titleOf(journal: Journal, { lead: { runId, turnId }, isUndo }: Group): string {
  const name =
    runId === null ? oneLine(requestOf(journal, turnId), TITLE_LENGTH) : runName(journal.run(runId), TITLE_LENGTH);
  const title = name || "Apply the main agent's edits";
  return isUndo ? `Revert "${title}"` : title;
}
