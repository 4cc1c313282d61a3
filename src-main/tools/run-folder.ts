/** Where a run's file tools work. */
export interface RunFolder {
  /** The real path of the folder. Nothing outside it can be read or written. */
  dir: string;
  /** The user's project, so that an absolute path into it can be answered with the right relative one. */
  project: string;
  /** Ignored dependency folders that `dir` only borrows: read from `source`, and never written. */
  borrowed: readonly { source: string; target: string }[];
  /** Credentials and Muster's own data. They matter when they lie inside `dir`, as in the user's home folder. */
  hidden: readonly string[];
  /** For a sealed run, the only files that it can read, relative to `dir`. */
  only: readonly string[] | null;
  /** Runs a read-only git command there, without trusting any config that a subagent could have written. */
  git(args: readonly string[], signal: AbortSignal): Promise<string>;
}
