import {
  Check,
  CircleDashed,
  Clock,
  Eye,
  GitMergeConflict,
  LoaderCircle,
  type LucideIcon,
  Minus,
  Pause,
  ShieldAlert,
  ShieldQuestionMark,
  ShieldX,
  Trash2,
  TriangleAlert,
  Undo2,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { hasLandedPart } from '../../src-shared/log/landing-states';
import { describeQueue } from '../../src-shared/log/merge-queue';
import { type FileChange, isActive, isVerifying, type Run } from '../../src-shared/log/runs';
import { hasUnverified, isFlaky, RETURNED, type Standing, standingOf } from './landing-view';

type Look = [icon: LucideIcon, word: string, color: string];

const LOOKS: Record<Standing, Look> = {
  pending: [Eye, 'Pending review', 'text-accent'],
  approved: [Clock, 'Waiting to land', 'text-muted'],
  held: [Pause, 'Held', 'text-warn'],
  warned: [TriangleAlert, 'Waits for you', 'text-warn'],
  empty: [Minus, 'Nothing landed', 'text-muted'],
  landed: [Check, 'Landed', 'text-good'],
  in_parent: [Check, "Landed in its parent's worktree", 'text-good'],
  conflict: [GitMergeConflict, 'Conflict', 'text-bad'],
  verify_failed: [ShieldX, 'Verify failed', 'text-bad'],
  unjudged: [ShieldQuestionMark, 'Held, not verified', 'text-warn'],
  ruled_out: [ShieldX, 'Failed to verify, discarded', 'text-muted'],
  discarded: [Trash2, 'Discarded', 'text-muted'],
  undone: [Undo2, 'Undone', 'text-muted'],
  working: [LoaderCircle, 'Still working', 'text-muted'],
  unchanged: [Minus, 'No changes', 'text-muted'],
};

const BUSY = 'text-accent *:motion-safe:animate-spin';

function lookInParts(run: Run, standing: Standing): Look | undefined {
  if (standing === 'landed' && run.landed.some(({ files, written }) => files.length < written.length))
    return [Undo2, 'Partly undone', 'text-muted'];
  if (!hasLandedPart(run)) return undefined;
  if (standing === 'pending') return [CircleDashed, 'Partly landed', 'text-accent'];
  return standing === 'landed' && run.landing.followUpDiscarded ? [Check, 'Landed in part', 'text-good'] : undefined;
}

function lookOf(run: Run): Look {
  if (run.queue) return [Clock, describeQueue(run) ?? '', 'text-muted'];
  if (isVerifying(run)) return [LoaderCircle, 'Verifying…', BUSY];
  // A run that has ended can be busy only with its landing.
  if (run.activity && !isActive(run)) return [LoaderCircle, 'Landing…', BUSY];
  if (run.returnedFor) return [LoaderCircle, RETURNED[run.returnedFor], BUSY];
  const standing = standingOf(run);
  const look = lookInParts(run, standing) ?? LOOKS[standing];
  const isLanded = standing === 'landed' || standing === 'in_parent';
  if (isLanded && hasUnverified(run)) return [ShieldAlert, `${look[1]}, unverified`, 'text-warn'];
  return isFlaky(run) && (isLanded || standing === 'pending')
    ? [ShieldAlert, `${look[1]}, flaky verify`, 'text-warn']
    : look;
}

/** With `ofDiscarded`, the badge stands for the discarded work of a run whose other work has landed. */
export function LandingBadge({ run, ofDiscarded }: { run: Run; ofDiscarded?: boolean | undefined }): ReactNode {
  const [Icon, word, color] = ofDiscarded ? LOOKS.discarded : lookOf(run);
  return (
    <span className={`flex shrink-0 items-center gap-1 text-xs font-medium ${color}`}>
      <Icon />
      {word}
    </span>
  );
}

export function LineCounts({ files }: { files: readonly FileChange[] }): ReactNode {
  const total = (key: 'additions' | 'deletions'): number => files.reduce((sum, file) => sum + file[key], 0);
  return (
    <span className="shrink-0 text-xs tabular-nums">
      <span className="text-good">+{total('additions')}</span> <span className="text-bad">−{total('deletions')}</span>
    </span>
  );
}
