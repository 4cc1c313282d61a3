import type { CommitFile, LeftOut } from '../../../src-shared/commits';
import type { Change } from '../../../src-shared/log/changes';
import type { Attempt, Commit, CommitFailure, Piece } from '../../../src-shared/log/commits';
import type { UserGit } from '../user-git/user-git';

/** Does work with the user's git in a folder. After an abort, it returns only when all that the work began has ended. */
export type AsUser = <Value>(
  dir: string,
  signal: AbortSignal | undefined,
  work: (git: UserGit) => Promise<Value>,
) => Promise<Value>;

/** A piece of the record that is not committed. For an undo, `change` leads from the work back to what it replaced. */
export interface Work extends Piece {
  change: Change;
  /** Those of `paths` that may be the user's own doing. */
  unproven: readonly string[];
  /** The files that the user wants committed as the folder has them. */
  whole: readonly string[];
  /** When the work was written, and when it was last redone, in the order of the log. */
  seq: number;
  redoneAt?: number | undefined;
  /** For an undo: the commit that holds the work. */
  reverts?: string | undefined;
}

/** The work of one commit, less the files in `without`. */
export interface CommitChoice {
  pieces: readonly Piece[];
  without?: readonly string[];
}

export interface PlannedCommit {
  files: CommitFile[];
  /** The work that the commit really takes in. */
  pieces: Piece[];
  leftOut: LeftOut[];
}

/** The uncommitted work, as it relates to the user's HEAD and folder at one moment. */
export interface CommitPlanner {
  /** Works out a series of commits, each on top of the one before. It writes nothing. */
  plan(choices: readonly CommitChoice[]): Promise<PlannedCommit[]>;
  /** Returns a unified diff of what the last commit of a series does to a file. */
  diff(choices: readonly CommitChoice[], path: string): Promise<string>;
}

export interface Ending {
  /** This is null if no commit was made. */
  commit: Commit | null;
  failure: CommitFailure | null;
  /** What changed in the files of `Attempt.before` while git ran, if no commit was made. */
  written?: Change;
  /** The files of that change that belong to the commit, and those of them in which more than the layout changed. */
  rewritten?: { paths: string[]; unproven: string[] };
  /** This is true if the commit was made, but the user's index could not be brought up to it. */
  isIndexBehind?: boolean;
}

export interface Series {
  asUser: AsUser;
  signal: AbortSignal;
  /** A folder outside the project for git's temporary files. It is there for as long as a commit is not settled. */
  scratch: string;
  branch: string | null;
  commits: readonly (CommitChoice & { message: string })[];
  /** Returns the work that is not committed. It is asked again when a hook has changed a commit. */
  work(this: void): Promise<readonly Work[]>;
  onStart(this: void, attempt: Attempt): void;
  onEnd(this: void, attempt: Attempt, ending: Ending): Promise<void>;
}

/** Commits work from the store to the user's own repository. */
export interface Committer {
  /** Returns the top of the repository that the project is in. Throws if it is in none. */
  top(): Promise<string>;
  /** `git` runs at the top of the repository. */
  read(git: UserGit, head: string | null, work: readonly Work[]): Promise<CommitPlanner>;
  /** Makes the commits in order, up to the first that fails. No landing or snapshot touches the folder meanwhile. */
  commit(series: Series): Promise<void>;
  /** Finds out what became of a commit that a crash cut short, and brings the user's index up to it. */
  settle(attempt: Attempt, series: Pick<Series, 'asUser' | 'scratch'>): Promise<Ending>;
}
