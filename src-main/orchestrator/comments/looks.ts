import type { SinceLastLook } from '../../../src-shared/comments';
import type { Change } from '../../../src-shared/log/changes';
import type { Reviewed } from '../../../src-shared/log/comments';
import type { Work } from '../../../src-shared/review';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';

/** One state of a change, which began with the event `seq`. */
interface Version extends Work {
  seq: number;
  /** Whether it is in the folder that the next version started from. */
  hasLanded: boolean;
  /** Whether the user made it, by an edit in a tryout. */
  isUsers?: boolean;
}

function versionsOf(journal: Journal, { id, runId, work }: Reviewed): Version[] {
  if (id !== runId) {
    const seqs = new Map(journal.record.map(({ change, seq }) => [`${change.base} ${change.result}`, seq]));
    const seqOf = ({ base, result }: Change): number => seqs.get(`${base} ${result}`) ?? 0;
    return work.map((piece) => ({ ...piece, seq: seqOf(piece.change), hasLanded: true }));
  }
  const versions: Version[] = [];
  for (const event of journal.eventsOf(runId)) {
    const latest = versions.at(-1);
    if (event.type === 'run_captured') {
      const { base, result } = event.change;
      versions.push({ runId, change: { base, result }, seq: event.seq, hasLanded: false });
    } else if (event.type === 'tryout_edited' && latest) {
      latest.isUsers = true;
    } else if (event.type === 'landing_changed' && latest) {
      latest.hasLanded = event.landing.state === 'landed' && !event.landing.followUpDiscarded;
    }
  }
  return versions;
}

function looksAt(journal: Journal, changeId: string): number[] {
  return journal.all('change_seen').flatMap((look) => (look.changeId === changeId ? look.saw : []));
}

/** Whether the user has already looked at the version that a change had after the event `saw`. */
export function hasSeen(journal: Journal, change: Reviewed, saw: number): boolean {
  const shown = versionsOf(journal, change).findLast(({ seq }) => seq <= saw);
  return !shown || looksAt(journal, change.id).some((look) => look >= shown.seq);
}

/** Returns what the author has done since the user last looked at an earlier version, or null if there is no such work. */
export async function sinceLastLook(
  journal: Journal,
  folder: ProjectFolder,
  change: Reviewed,
  saw: number,
): Promise<SinceLastLook | null> {
  const versions = versionsOf(journal, change).filter(({ seq }) => seq <= saw);
  const latest = versions.at(-1);
  const look = looksAt(journal, change.id).findLast((earlier) => earlier < (latest?.seq ?? 0)) ?? 0;
  const seen = versions.findLast(({ seq }) => seq <= look);
  // A version that did not land is part of the next one.
  const [first, ...rest] = versions
    .filter((version) => version.seq > look && (version.hasLanded || version === latest))
    .map(({ runId, change: trees, paths }): Work => ({ runId, change: trees, paths }));
  if (!seen || !first) return null;
  const isNew = !hasSeen(journal, change, saw) && versions.some(({ seq, isUsers }) => seq > look && !isUsers);
  if (seen.hasLanded) return { work: [first, ...rest], isNew };

  // The version that was seen is moved to the new base, whose lines win, so that others' work is not shown as rework.
  const { tree } = await folder.merge(first.change.base, seen.change, { asLanding: true, side: 'ours' });
  const rework = tree === first.change.result ? [] : [{ ...first, change: { ...first.change, base: tree } }];
  return rework.length + rest.length > 0 ? { work: [...rework, ...rest], isNew } : null;
}
