/** What a run may read beyond its folder, and what it is limited to within its folder. */
export interface Reach {
  /** The real paths of the folders that hold skills' files. */
  skills?: readonly string[];
  /** For a sealed run, the only files that it can read, relative to its folder. */
  only: readonly string[] | null;
}

export interface PathRequest {
  /** The path as a model gave it. */
  path: string;
  /** Decides which paths are refused. A path for git is checked like one to read, but borrowed folders do not count. */
  purpose: 'read' | 'write' | 'git';
  reach: Reach;
}

export interface ReadRequest extends PathRequest {
  offset?: number;
  /** The most bytes to return. It is at least 1. */
  length: number;
}

export interface ReadResult {
  /** The resolved path. */
  path: string;
  /** This is null when there is no such file. `size` is the size of the whole file. */
  content: { size: number; bytes: Uint8Array } | null;
}

export interface WriteRequest extends Omit<PathRequest, 'purpose'> {
  /** What `path` resolved to when the write was approved. If it now resolves elsewhere, nothing is written. */
  approved: string;
  bytes: Uint8Array;
}

export interface ListRequest {
  /** A glob. With no slash it matches at any depth. */
  pattern: string;
  limit: number;
  reach: Reach;
}

export interface Listing {
  /** The first `limit` of the `total` matches, sorted. */
  paths: string[];
  total: number;
  /** Ignored files are listed only when no others match (`all`), or when there are too many files to tell (`some`). */
  ignored: 'none' | 'some' | 'all';
}

export interface SearchRequest {
  /** The files and folders to search. */
  paths: readonly string[];
  /** A regular expression, in ripgrep's syntax. */
  pattern: string;
  glob?: string;
  /** How many lines to give on each side of a match. */
  context: number;
  limit: number;
  reach: Reach;
}

export interface FoundLine {
  path: string;
  number: number;
  /** What follows the path: `:12:text` for a match, and `-12-text` for a line beside one. */
  rest: string;
}

/**
 * All that the file tools can do in a workspace. Each operation checks its own paths, and takes and returns plain data,
 * so it is one round trip to a workspace on another machine. A refusal is a `ProblemError` that is worded for the model.
 */
export interface FileOperations {
  /** The user's project on this machine, which the workspace's files stand for. */
  readonly project: string;
  /**
   * Returns the path relative to the workspace's folder, with forward slashes and no links. The folder itself is `.`,
   * and a skill's file elsewhere keeps its full path. The file need not exist. All operations return paths in this
   * form.
   */
  resolve(request: PathRequest): Promise<string>;
  /** Reads a regular file, and refuses a folder, a pipe or a device. */
  read(request: ReadRequest): Promise<ReadResult>;
  /** Creates or replaces a file in one step, making its folders and keeping its mode. */
  write(request: WriteRequest): Promise<void>;
  list(request: ListRequest, signal: AbortSignal): Promise<Listing>;
  /** Returns the first `limit` lines found, sorted by path. */
  search(request: SearchRequest, signal: AbortSignal): Promise<FoundLine[]>;
  /** Runs a read-only git command, without trusting any config that a subagent could have written. */
  git(args: readonly string[], signal: AbortSignal): Promise<string>;
}
