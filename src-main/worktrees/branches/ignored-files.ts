/** A project's ignored files, by their paths from `root`. */
export interface IgnoredFiles {
  root: string;
  lent: readonly { path: string; kind: string; isLarge: boolean }[];
  /** The files that `.worktreeinclude` lists. */
  included: readonly string[];
  secrets: readonly string[];
}
