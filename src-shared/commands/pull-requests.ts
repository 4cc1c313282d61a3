import { z } from 'zod';
import type { Problem } from '../problem';
import { command, inConversation, text } from './command';

/** What a push of the conversation's folder would send, and where it can go. */
export interface PushPreview {
  branch: string;
  commit: string;
  remotes: string[];
  remote: string;
  /** The suggested name of the branch on the remote, and the branch that a pull request would be merged into. */
  head: string;
  base: string;
  /** The subjects of the newest commits that `base` lacks, and how many such commits there are. */
  subjects: string[];
  count: number;
  /** How a pull request would be opened. `why` says what keeps it from going through `gh`. */
  way: { kind: 'gh'; repository: string } | { kind: 'page'; host: string; why: string } | { kind: 'none' };
}

export interface Description {
  title: string;
  body: string;
  /** Why the model wrote no draft. The text is then made of the commits and the reports. */
  problem?: Problem;
}

/** A push that git or the remote refused. Only a failed hook is something that an agent can put right. */
export interface PushRefusal {
  cause: 'behind' | 'remote' | 'hook' | 'connection';
  message: string;
  output: string;
}

export interface Check {
  id: string;
  name: string;
  state: 'passed' | 'failed' | 'running' | 'skipped';
  /** The forge's own word or sentence for the result. */
  detail: string;
  url: string | null;
}

/** A comment on the pull request, a review, or a thread on its lines. A new reply gives a thread a new id. */
export interface Remark {
  id: string;
  url: string;
  place?: { path: string; line: number | null; isOutdated: boolean; hunk: string };
  verdict?: 'approved' | 'changes_requested';
  messages: { author: string; text: string }[];
}

export interface PullRequestStatus {
  title: string;
  state: 'open' | 'draft' | 'merged' | 'closed';
  hasConflicts: boolean;
  checks: Check[];
  /** Threads that have been resolved are left out. */
  remarks: Remark[];
}

const name = text.max(250);

export const pullRequestCommands = {
  /** Changes nothing. Fails with the cause and the cure when there is nothing that could be pushed. */
  'pullRequest.preview': command<PushPreview>()(inConversation.extend({ remote: name.optional() })),
  'pullRequest.describe': command<Description>()(inConversation.extend({ remote: name, base: name })),
  /** Pushes `branch`, which must still be checked out, and with `open` opens a pull request. It never forces. */
  'pullRequest.push': command<PushRefusal | null>()(
    inConversation.extend({
      branch: name,
      remote: name,
      head: name,
      open: z
        .object({ base: name, title: text.max(256), body: z.string().max(65_000), isDraft: z.boolean() })
        .optional(),
    }),
  ),
  /** Ends the conversation's push or draft that is under way, and no other work. */
  'pullRequest.cancel': command()(inConversation),
  /** Asks the forge about the conversation's latest pull request. */
  'pullRequest.status': command<PullRequestStatus>()(inConversation),
  /** Sends a failed check, with its log, or a comment to the main agent as a message of the user's. */
  'pullRequest.hand': command()(inConversation.extend({ feedbackId: z.string().min(1).max(2000) })),
};
