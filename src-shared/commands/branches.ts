import { z } from 'zod';
import type { FileChange } from '../log/changes';
import { command, inConversation } from './command';

/** What a new chat needs to know to offer a branch. */
export interface BranchOffer {
  /** The branch that the user's folder is on, or null if it is on none. */
  current: string | null;
  taken: string[];
  /** The user's files that differ from their last commit. */
  uncommitted: string[];
}

/** Why a conversation cannot work on its branch now. `branch.restore` cures each kind. */
export interface BranchFault {
  kind: 'archived' | 'missing' | 'unlinked' | 'switched';
  message: string;
}

/** What exists only in a branch's worktree. Paths lead from the top of the repository. */
export interface BranchLosses {
  uncommitted: string[];
  /** Files that git does not see, and that were made or changed there. A folder ends in a slash. */
  ignored: string[];
  /** The commits that are on no branch. */
  stranded: string[];
}

export interface BringPreview {
  /** What the branch has changed since it began, or since it was last brought. */
  files: FileChange[];
  /** The files in which the user's folder has other changes to the same lines. */
  conflicts: string[];
  /** The branch's own files that git ignores, which are not brought. */
  ignored: string[];
  /** The branch that the user's folder is on. */
  onto: string | null;
  /** The files that the latest bringing wrote, if it can be undone. */
  undoable: string[];
}

export function listLosses({ uncommitted, ignored, stranded }: BranchLosses): string[] {
  return [...uncommitted, ...ignored, ...stranded];
}

/** The losses that the user has been shown and has accepted. Any other stops the command. */
export const accepted = z.array(z.string()).optional();

export const branchCommands = {
  /** Throws if no branch can start in the conversation's project. */
  'branch.offer': command<BranchOffer>()(inConversation),
  /** Gives a conversation that has not begun a branch and a worktree, and names it after its first `message`. */
  'branch.start': command<{ isNew: boolean; copied: string[]; leftOut: string[] }>()(
    inConversation.extend({
      name: z.string().trim().min(1, 'give the branch a name').max(200),
      message: z.string().optional(),
      /** With this, a new branch begins from the last commit alone. */
      withoutUncommitted: z.boolean().optional(),
      /** With this, a branch that exists is worked on. Without it, that is an error. */
      mayExist: z.boolean().optional(),
    }),
  ),
  'branch.fault': command<BranchFault | null>()(inConversation),
  /** Returns what archiving or deleting puts at stake. `unlanded` names the runs whose work has not landed. */
  'branch.losses': command<{ worktree: BranchLosses | null; unlanded: string[] }>()(inConversation),
  'branch.previewBring': command<BringPreview>()(inConversation),
  /** Writes the branch's work to the user's folder, and returns the files. `side` settles the conflicts in `settles`. */
  'branch.bring': command<string[]>()(
    inConversation.extend({ side: z.enum(['user', 'branch']).optional(), settles: z.array(z.string()).optional() }),
  ),
  /** Undoes the latest `branch.bring`. */
  'branch.takeBack': command()(inConversation),
  /** Stops any conversation and takes it off the list. The worktree of its branch is removed. */
  'branch.archive': command()(inConversation.extend({ accepted })),
  /** Puts a conversation back on the list, and its worktree back in order. */
  'branch.restore': command()(inConversation),
};
