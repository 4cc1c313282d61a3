import type { FileChange } from './log/changes';
import type { Commit, CommitFailure, Piece } from './log/commits';

/** What a commit would do to one file. */
export interface CommitFile extends FileChange {
  /** The file's earlier name, if it is renamed. */
  oldPath?: string;
  /** Whether the folder also has lines in this file that no commit takes. */
  hasOtherLines: boolean;
}

/** Why the agents' work on a file cannot be committed, and what the user can do about it. */
export const LEFT_OUT = {
  tangled: {
    cause: 'The agents changed lines that were not committed yet, so their work cannot be told from yours.',
    cure: 'Add your lines to the commit in the window, or commit the file yourself.',
  },
  untracked: {
    cause: 'The file was there before the agents changed it, and is not in git.',
    cure: 'Add your lines to the commit in the window, or commit the file yourself.',
  },
  unproven: {
    cause: 'The file changed while a command ran, which may have been your own edit.',
    cure: 'Include it in the window, or commit it yourself.',
  },
  ignored: { cause: 'Git ignores the file.', cure: 'To commit it, add it with "git add --force".' },
  nested: { cause: 'The file belongs to a submodule or another repository.', cure: 'Commit it there.' },
} as const;

/** What the user has agreed to commit beyond what is surely the agents'. `commit.preview` describes the fields. */
export interface Consent {
  includes: readonly string[];
  whole?: readonly string[];
}

export interface LeftOut {
  path: string;
  reason: keyof typeof LEFT_OUT;
}

/** The work for one commit: a run's landings, a turn's own edits, or the undo of work that was committed. */
export interface CommitChange {
  /** The id stays the same for as long as the change is not committed. */
  id: string;
  title: string;
  pieces: Piece[];
  files: CommitFile[];
}

export interface CommitPreview {
  /** This is null on a detached HEAD. */
  branch: string | null;
  /** The branch on which the work landed, if it is another. `isContinued` says that `branch` holds all its commits. */
  landedOn: { branch: string; isContinued: boolean } | null;
  /** There is one for each commit, in order. The list is empty when nothing is left to commit. */
  changes: CommitChange[];
  /** The files of one commit that holds all the changes. */
  files: CommitFile[];
  leftOut: LeftOut[];
}

/** The commits before a failure stand, and those after it were not tried. */
export interface CommitOutcome {
  made: Commit[];
  failure: CommitFailure | null;
}

export const NOTHING_TO_COMMIT =
  "There is nothing to commit. The agents' work is committed already, was undone, or has not landed yet.";

export function shortId(commit: string): string {
  return commit.slice(0, 7);
}

export function subjectOf(message: string): string {
  return message.trim().split('\n', 1)[0]?.trim() ?? '';
}
