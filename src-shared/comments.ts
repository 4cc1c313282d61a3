import type { Anchor, SavedComment } from './log/comments';
import type { Problem } from './problem';
import type { Work } from './review';

export const MAX_COMMENT_CHARS = 10_000;

export interface Comment extends SavedComment {
  isSent: boolean;
}

export const SEVERITIES = ['high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** A defect that a reviewer reported. If the line that it named does not exist, `lines` is null. */
export interface Finding extends Anchor {
  id: string;
  severity: Severity;
  text: string;
  quote: string;
  /** The line as the reviewer gave it. */
  namedLine: number | null;
}

/** The latest review of one or more changes. The run's own state says whether it is under way, or has failed. */
export interface AgentReview {
  runId: string;
  changeIds: string[];
  /** How many findings it made, including those that were dismissed or taken since. */
  found: number;
  /** What the reviewer says that it did not look at. */
  notReviewed: string;
}

/** All that is written on a conversation's diffs. `findings` are those that have been neither dismissed nor taken. */
export interface Notes {
  comments: Comment[];
  findings: Finding[];
  reviews: AgentReview[];
}

/** Why an agent could not take its comments, which are still unsent. */
export interface Refusal {
  to: string | null;
  problem: Problem;
}

/**
 * What has changed since the user looked at an earlier version. `isNew` is false once they have seen this one too, and
 * when it holds only their own edits.
 */
export interface SinceLastLook {
  work: Work[];
  isNew: boolean;
}

/** Says where a note is, as in `src/a.ts:3-5`. It is empty for a note on a whole change. */
export function placeName({ path, lines }: Pick<Anchor, 'path' | 'lines'>): string {
  if (!lines) return path;
  const range = lines.end > lines.start ? `${lines.start}-${lines.end}` : lines.start;
  return `${path}:${range}${lines.side === 'old' ? ' (before the change)' : ''}`;
}
