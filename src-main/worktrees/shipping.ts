import type { Readable } from 'node:stream';
import type { Change } from '../../src-shared/log/changes';
import type { GitPath } from './paths';

/** Git knows this tree without storing it. */
export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** What it takes to keep a copy of a worktree on another machine. Paths are from the worktree's root. */
export interface Shipping {
  /** The way from the root to the folder that runs work in, with forward slashes. */
  readonly prefix: string;
  /** The ignored files that the worktree was given: the run's own earlier ones, and perhaps the user's included. */
  readonly ignoredGiven: readonly GitPath[];
  countFiles(tree: string): Promise<number>;
  /** Returns those of the trees that the store has. */
  known(trees: readonly string[]): Promise<string[]>;
  /** Hands `read` a tar archive of the files that a change adds or alters. Returns those that it deletes or alters. */
  pack(change: Change, read: (archive: Readable) => Promise<void>): Promise<GitPath[]>;
  /** Returns those of the paths that git ignores, and that hold no tracked file. Each folder must be on the disk. */
  ignored(paths: readonly GitPath[]): Promise<Set<GitPath>>;
  /** Runs a job while all of the worktree's files can be reached at `root`. */
  withRoot<Value>(job: (root: string) => Promise<Value>): Promise<Value>;
}
