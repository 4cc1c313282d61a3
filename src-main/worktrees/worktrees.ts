import type { Change, FileChange } from '../../src-shared/log/changes';
import type { FilePreview } from '../../src-shared/log/record';
import type { Captured } from '../../src-shared/log/runs';
import type { SelectedFile } from '../../src-shared/log/selection';
import type { ReviewReader } from '../../src-shared/review';
import type { Platform } from '../common/platform';
import type { IgnoredFiles } from './branches/ignored-files';
import type { Committer } from './committing/committer';
import type { Inside } from './git/namespaces';
import type { Replacement } from './git/replacements';
import type { Shipping } from './shipping';
import type { StoreUpkeep } from './store/store-upkeep';

/** The id of a tree in a project's store. Every tree that these calls return is pinned until `unpin` lets it go. */
export type Tree = string;

/** A folder that can be snapshotted and landed in: the project, or a worktree. Paths are relative to `dir`. */
export interface Folder {
  /** The folder that a run works in. If the project is a sub-folder of a repository, this is the same sub-folder. */
  readonly dir: string;
  /** Throws a `ProblemError` when git is missing or too old, the folder is gone, or it is past the size limits. */
  snapshot(options?: { include?: readonly string[]; signal?: AbortSignal }): Promise<Tree>;
  /** Merges a change in, whole or not at all, one at a time across processes. An abort before the apply throws. */
  land(change: Change, options: LandOptions): Promise<LandOutcome>;
  /** Takes several steps, in order, as one landing with one check. */
  landTogether(steps: readonly Step[], options: LandOptions): Promise<LandOutcome>;
  /** Runs a read-only git command as the user would see it, without trusting any config of a subagent's. */
  git(args: readonly string[], signal: AbortSignal): Promise<string>;
}

/** Takes back what was written earlier, file by file. All other edits survive. */
export interface Reversal {
  /** The latest comes first. Only a change between whole snapshots can be followed into a file that was renamed since. */
  reverses: { change: Change; paths: readonly string[]; followsRenames: boolean }[];
  /** The files to put back whole, where later edits overlap. */
  restore: readonly string[];
}

export type Step = Change | Reversal;

/** What a landing's `check` is given. `steps` leads from `base` to `result`, with one step for each change. */
export interface MergedInSteps extends Change {
  steps: Taken[];
}

/** One step, as it was taken. */
export interface Taken extends Change {
  /** What became of each file, if the step was a reversal. */
  files?: FilePreview[];
  /** The files in which a conflict was settled, if the change was merged for one side. */
  settled?: string[];
}

export interface LandOptions {
  /** The name under which `recover` reports the landing. A function is asked before each write, and may throw to stop it. */
  id: string | ((merged: MergedInSteps) => Promise<string>);
  signal: AbortSignal;
  /** Settles conflicts for the folder's lines or the change's. */
  side?: 'ours' | 'theirs';
  /** The only files in which `side` may settle a conflict. */
  settles?: readonly string[];
  /** Lets files with an unresolved conflict be written, for a worktree in which that conflict is being settled. */
  allowsMarkers?: boolean;
  /** Runs in the queue on a clean merge, with the folder before and after. It returns the tree to apply, or null to refuse. */
  check?(merged: MergedInSteps): Promise<Tree | null>;
  /**
   * With this, a change that conflicts is left out, and the other steps go on. Its step then changes nothing. `conflict`
   * is null if the change may conflict only with the steps before it, which have yet to land.
   */
  leaveOut?(step: number, conflict: Conflicted | null): void;
  /** Rebuilds lock files that both sides changed, in a merged tree that has their lines from both. */
  regenerate?(tree: Tree, lockFiles: readonly string[]): Promise<Tree | null>;
}

/**
 * `rework` is the folder now, and the merge with markers. It is null when an author could not help.
 * `detail` has a line for each conflict. `advice` tells the author what `rework` holds, and how to settle it.
 */
export interface Conflicted {
  kind: 'conflict';
  paths: string[];
  detail: string;
  advice?: string;
  rework: Change | null;
}

export type LandOutcome =
  /**
   * Call `acknowledge` once the outcome is recorded. Until then `recover` reports it. The trees of `applied` differ by
   * exactly what was written. Their other files are the folder's only if a `check` or a merge called for a snapshot.
   */
  | { kind: 'landed'; applied: Change; paths: string[]; acknowledge(): Promise<void> }
  | Conflicted
  /** A reversal would lose later edits to these files. */
  | { kind: 'overlap'; paths: string[] }
  | { kind: 'refused'; merged: Change };

export interface Capture extends Pick<Captured, 'ignored' | 'notLanded' | 'generated' | 'unsaved'> {
  tree: Tree;
  /** The files and folders that are too large to be in `tree`. If there are any, disposing keeps the checkout. */
  leftOut?: string[];
  /** The files of the worktree's `.git`, if the run has stashed, committed or switched branches. */
  repository?: Tree;
  /** Sentences on the work that is only in that repository. */
  notes?: string[];
  /** Whether any of that work is in a stash, on a side branch or in a patch, and so in no change. */
  hasLeftWork?: true;
  /** Says why `tree` may lack some of the work, which is on another machine and could not be fetched. */
  unfetched?: string;
}

/** What a project is known by: commits that it was on, and snapshots of it. */
export interface Traces {
  commits: readonly string[];
  trees: readonly Tree[];
}

/** A run's own `.git`, as a capture saved it. */
export interface SavedRepository {
  tree: Tree;
  /** The commit of the user's that the run began from. */
  head?: string | undefined;
  /** Whether the checkout goes on from the same base, and not from a newer snapshot. */
  isSameWork: boolean;
  /** Receives each notice that the run should get about how its repository was restored. */
  tell?: (notice: string) => void;
}

/** What changed in a project while a command ran. */
export interface CommandChange extends Change {
  /** Files that are new to the snapshot, and older than the command. They were moved, or had been ignored. */
  older: string[];
  /** The documents that the command wrote where git ignores them. */
  reports: string[];
}

export interface Doubt {
  /** The path of borrowed build output, from the worktree's root. */
  path: string;
  /** Whether the output is made from a changed file, and was not made again. */
  isUnbuilt: boolean;
  /** The paths that a checkout must leave out to be free of that output. */
  without: string[];
}

export interface CheckoutOptions {
  /** Links, clones or copies the large ignored folders, for a backend that does not mount them. */
  link: boolean;
  /** Whether the commands that will run there could write through a link. If none will run, links are enough. */
  commands?: 'confined' | 'unconfined' | undefined;
  /** Is told when large folders are about to be cloned or copied, which may take long. */
  onCopy?: (over: Promise<unknown>) => void;
  /** Makes the local copy of a workspace on another machine. It has no ignored file of the user's, or only the included. */
  mirror?: { hasIncluded: boolean };
  /** Allows an overlay, for a backend that can mount one. */
  overlay?: boolean;
  signal?: AbortSignal;
  /** What an earlier capture saved of the run's ignored files. */
  generated?: Tree;
  history?: SavedRepository;
  /** This is set for a checkout that verifies a change. Every file's time is checked, and `without` is left out. */
  judging?: { without: readonly string[] };
}

/** What it takes to tell whether a change reverses work that the user has not committed. */
export interface Question {
  change: Change;
  /** The commit that the user was on when the change's base was taken. */
  head: string | undefined;
  /** What agents have put in the change's base, oldest first. With `paths`, only those files of a change count. */
  byAgents: readonly (Change & { paths?: readonly string[] })[];
  /** Whether the run ran a git command that puts files back, so that its new lines may never have met the user's. */
  mayBeReset: boolean;
  /** The run's earlier changes that met a conflict, and what agents have put in the base, reset or not. */
  settles?: { changes: readonly Change[]; byAgents: Question['byAgents'] };
}

/** The sandbox in which an overlay is mounted. */
export interface Mounter extends AsyncDisposable {
  /** Mounts it unless it is mounted. Returns the ways to reach it from outside and from inside, or null on failure. */
  view(): Promise<{ path: string; inside?: Inside } | null>;
}

export interface Worktree extends Folder, AsyncDisposable {
  readonly id: string;
  /** The top of the checkout, which holds its `.git`. */
  readonly root: string;
  /** Where `root` and `dir` are on the disk. An overlay has only its changes there, and is laid over `layers`. */
  readonly place: { root: string; dir: string; layers: readonly string[] | undefined };
  /** An overlay must be mounted before any other use. The worktree disposes of the mounter. */
  mount(mounter: Mounter): Promise<void>;
  /** Returns where an overlay's files show, or null if it is not mounted. */
  view(): ReturnType<Mounter['view']>;
  /** The user's folder that `root` is a copy of. */
  readonly original: string;
  /** The user's ignored folders that are to be mounted, by absolute paths. There are none where nothing can be mounted. */
  readonly borrowed: readonly { source: string; target: string; withheld: string[]; isDependency: boolean }[];
  /** The folders outside the worktree that its git and its links read. */
  readonly readable: readonly string[];
  /** The user's dependency folders that its links lead into. */
  readonly linked: readonly string[];
  /** The user's ignored files that the worktree lacks, because they look like secrets or are too large. */
  readonly missing: readonly string[];
  /** Saves the files, less the ignored ones that `written` does not name. After a failure, disposing keeps the checkout. */
  capture(written: readonly string[]): Promise<Capture>;
  /** The commit that the user was on at the checkout. A worktree that was reclaimed does not know it. */
  readonly head: string | undefined;
  /** The files in which a change that was made here takes back the user's uncommitted work. */
  takenBack(question: Question): Promise<string[]>;
  /** Returns a rough tree of the files as they are, without capturing them. */
  peek(): Promise<Tree>;
  /** Gives the run copies of these files of a tree, in a folder that is never captured, and names those that are absent. */
  offerCopies(tree: Tree, paths: readonly string[]): Promise<{ folder: string | null; absent: string[] }>;
  /** Marks that the run begins, so that nothing written before is taken for its work. Returns the worktree's tree. */
  begin(): Promise<Tree>;
  /** If the user has built since the checkout, makes the files that differ from theirs newer than that build. */
  keepNewer(): Promise<void>;
  /** Lists the borrowed build output that may be the only reason why a command passed here on a change. */
  doubtfulOutput(change: Change): Promise<Doubt[]>;
  readonly shipping: Shipping;
  /** Makes disposing keep the checkout, as it does after a capture that failed. */
  keep(): void;
  /** Makes disposing leave the checkout as a crash would, for `reclaim`. */
  leave(): void;
}

/** What a tryout needs beyond an ordinary worktree, which it keeps for as long as it is open. */
export interface TryoutOperations {
  /** Fills the mount points of the dependency folders with links, for an editor, which sees no mount. */
  linkDependencies(worktree: Worktree): Promise<void>;
  /** Returns the folders to mount. The writes to those that hold such links go to a place of their own. */
  borrowedBy(worktree: Worktree): (Worktree['borrowed'][number] & { writes?: string })[];
  exists(worktreeId: string): boolean;
  /** Returns a text that changes when the files do. Asking is no use of the store, and so does not put off its upkeep. */
  stampOf(worktreeId: string): Promise<string | null>;
  remove(worktreeId: string): Promise<void>;
  /** Takes the new files that tools have made out of an edited tree. `output` names the folders of build output. */
  withoutToolFiles(edited: Change): Promise<{ tree: Tree; output: string[] }>;
  /** Returns `edited.base` with only the edits that are nearest to one change, the first that has any and is not skipped. */
  nextShare(
    edited: Change,
    changes: readonly Change[],
    skipped: ReadonlySet<number>,
  ): Promise<{ index: number; tree: Tree } | null>;
  /** Applies a change to a tree, and settles every conflict for the change. */
  mergeOver(onto: Tree, change: Change): Promise<Tree>;
}

/** A project and its private store. */
export interface ProjectFolder extends Folder {
  readonly platform: Platform;
  /** The files that another program had locked at the latest snapshot, which has each as it was last seen, if ever. */
  locked(): readonly string[];
  /** Makes an overlay or takes a checkout from the pool, and gives it the tree and the user's ignored files. */
  checkout(tree: Tree, options: CheckoutOptions): Promise<Worktree>;
  /** Throws what `snapshot` would about git, the folder or its size, and copies nothing. */
  requireFits(): Promise<void>;
  /** Whether `checkout` would find a folder ready. */
  hasWarmWorktree(kind?: Pick<CheckoutOptions, 'overlay'>): boolean;
  /** Snapshots, and fills the pool to `count` in the background. Overlays need only their base. Never rejects. */
  warm(count: number, kind?: Pick<CheckoutOptions, 'overlay'>): Promise<void>;
  /** Takes over a worktree that a dead process held, or returns null if it is gone. `tree` is what its run began with. */
  reclaim(worktreeId: string, tree?: Tree): Promise<Worktree | null>;
  /** The ids of the worktrees that runs hold, or held when their process died. It needs no git. */
  leased(): string[];
  /** Applies a change to a tree, touching no folder. A new file in a renamed folder conflicts only with `asLanding`. */
  merge(
    onto: Tree,
    change: Change,
    options?: { asLanding: boolean } & Pick<LandOptions, 'side'>,
  ): Promise<{ tree: Tree; conflicts: string[] }>;
  /** Returns the change's base with only these files and hunks of the change made, touching no folder. */
  select(change: Change, files: readonly SelectedFile[]): Promise<Tree>;
  /** Returns the id of a tree's file, or null if it has none at that path. */
  blobAt(tree: Tree, path: string): Promise<string | null>;
  linesOf(blob: string): Promise<string[]>;
  /** Lists where two versions of a file differ, in order. */
  replacements(olderBlob: string, newerBlob: string): Promise<Replacement[]>;
  /** Tries a reversal on a tree, touching no folder. Files that later edits overlap are put back whole in the result. */
  previewReversal(onto: Tree, reversal: Reversal): Promise<{ tree: Tree; files: FilePreview[] }>;
  /** Writes a tree's version of these files below a folder outside the project. */
  copyOut(tree: Tree, paths: readonly string[], folder: string): Promise<unknown>;
  /** Snapshots the project before a command that may write to `named`. What it returns tells what has changed since. */
  beforeCommand(named: readonly string[], signal: AbortSignal): Promise<() => Promise<CommandChange>>;
  /** Records just these files as they are now, ignored or not. Two such trees make a change that can be reversed. */
  record(paths: readonly string[]): Promise<Tree>;
  files(change: Change): Promise<FileChange[]>;
  diff(change: Change, path?: string): Promise<string>;
  readonly review: ReviewReader;
  readonly tryouts: TryoutOperations;
  readonly commits: Committer;
  /** Returns the conflicts of `rework` that `tree` has not resolved. A run that `hasFinished` accepts what has no markers. */
  unresolved(rework: Change, tree: Tree, paths: readonly string[], hasFinished?: boolean): Promise<string[]>;
  /** Returns the change's result without the spare copies that the run was given to settle a conflict with. */
  withoutSpares(resolved: Change): Promise<Tree>;
  branch(): Promise<string | null>;
  /** Returns the branch, `HEAD` if none is checked out, or undefined for a plain folder. */
  head(): Promise<string | undefined>;
  /** Ignored files that look like secrets, such as `.env`, and that `.worktreeinclude` does not list. */
  includeOffers(): Promise<string[]>;
  /** Whether a path is one that `includeOffers` lists, or lies in one. */
  withholds(path: string): Promise<boolean>;
  include(paths: readonly string[]): Promise<void>;
}

/** What ties a branch's worktree, which is a project folder with a store of its own, to the user's folder. */
export interface BranchStores {
  /** Lists the ignored files as of the folder's latest snapshot. */
  ignoredIn(dir: string): Promise<IgnoredFiles>;
  /** Gives one folder's store these trees of another's. */
  copyTrees(from: string, to: string, trees: readonly Tree[]): Promise<void>;
  /** Returns a tree of the folder's store, with these files as `donor` has them. */
  graft(dir: string, tree: Tree, donor: Tree, paths: readonly string[]): Promise<Tree>;
  /** Waits until the folder's snapshots are on the disk. */
  sync(dir: string): Promise<void>;
}

export interface Worktrees extends AsyncDisposable {
  readonly branches: BranchStores;
  /** Returns the same object for the same folder. Nothing runs until the project is used. */
  project(dir: string): ProjectFolder;
  /** Takes a project's trees and leased worktrees to its new place. It refuses a folder that does not fit the traces. */
  moved(from: string, to: string, traces?: Traces): Promise<void>;
  /** Makes each landing that a crash cut short whole or absent, and lists the whole ones that were not acknowledged. */
  recover(): Promise<{ id: string; applied: Change; acknowledge(): Promise<void> }[]>;
  /** Returns to the pool the worktrees of dead processes, but for those in `keep`. */
  sweep(keep: ReadonlySet<string>): Promise<void>;
  diskUsage(): Promise<number>;
  stores(): StoreUpkeep[];
  /** Finishes deleting the stores that a killed process had begun to delete. */
  emptyTrash(): Promise<void>;
}
