import { z } from 'zod';
import { event } from './event';
import { type Ledger, pathsOf, type Recorded } from './record';

/** Some files of one entry of the record. With `isUndo`, it stands for taking their changes back. */
export const pieceSchema = z.object({ id: z.string(), paths: z.array(z.string()), isUndo: z.boolean().optional() });
export type Piece = z.infer<typeof pieceSchema>;

const commitSchema = z.object({
  /** The id of the commit in the user's repository. */
  commit: z.string(),
  /** This is null on a detached HEAD. */
  branch: z.string().nullable(),
  subject: z.string(),
  /** The work of the record that the commit holds. */
  pieces: z.array(pieceSchema),
  /** The files that the commit changes, relative to the project. */
  paths: z.array(z.string()),
  /** Those of `paths` that a hook changed on their way into the commit. */
  changedByHook: z.array(z.string()).optional(),
});
export type Commit = z.infer<typeof commitSchema>;

/** All that is needed to tell, after a crash, what became of a commit. */
const attemptSchema = z.object({
  parent: z.string().nullable(),
  branch: z.string().nullable(),
  /** The tree that is to be committed, in the user's repository. */
  tree: z.string(),
  subject: z.string(),
  pieces: z.array(pieceSchema),
  /** A tree in the store of the commit's files and those with unstaged changes, as they were before any hook ran. */
  before: z.string(),
  /** The files that go in with the user's own lines, which leaves nothing staged in them. */
  whole: z.array(z.string()).optional(),
});
export type Attempt = z.infer<typeof attemptSchema>;

const failureSchema = z.object({
  cause: z.enum(['hook', 'other_lines', 'signing', 'git', 'stopped', 'interrupted']),
  /** The message names the cause and the cure. */
  message: z.string(),
  /** What git and the hooks printed. */
  output: z.string(),
});
export type CommitFailure = z.infer<typeof failureSchema>;

export const commitEvents = [
  event('commit_started', attemptSchema.shape),
  event('committed', commitSchema.shape),
  /** `hookEntryId` names the entry of the record that holds what the failing hook wrote to the commit's files. */
  event('commit_failed', { ...failureSchema.shape, subject: z.string(), hookEntryId: z.string().optional() }),
  /** The work of this turn mends the latest commit that failed, and is committed with it. */
  event('commit_handed_over', { turnId: z.string() }),
] as const;

/** Work that the folder has and the commits lack. With `isUndo`, it is the undo of work that the commits hold. */
export interface Uncommitted {
  entry: Recorded;
  paths: string[];
  isUndo: boolean;
  /** For an undo: the latest commit that holds the work. */
  reverts?: string;
  /** The `seq` of the latest redo of the work. */
  redoneAt?: number;
}

/**
 * Returns the work in the project that none of these commits holds, in the order in which it can be applied. The log
 * does not know what the user has committed by hand, so only `commit.preview` has the last word.
 */
export function uncommittedWork(record: Ledger, commits: readonly Pick<Commit, 'commit' | 'pieces'>[]): Uncommitted[] {
  const held = new Map<string, Set<string>>();
  for (const { id, paths, isUndo } of commits.flatMap(({ pieces }) => pieces)) {
    const before = held.get(id) ?? new Set();
    held.set(id, isUndo ? before.difference(new Set(paths)) : before.union(new Set(paths)));
  }
  const holders = new Map(
    commits.flatMap(({ commit, pieces }) =>
      pieces.flatMap(({ id, isUndo }) => (isUndo ? [] : [[id, commit] as const])),
    ),
  );
  const redos = new Map(
    record.flatMap(({ kind, parts = [], seq }) => (kind === 'redo' ? parts.map(({ id }) => [id, seq] as const) : [])),
  );
  const undos: Uncommitted[] = [];
  const work: Uncommitted[] = [];
  for (const entry of record) {
    if (!entry.inProject || (entry.kind !== 'landing' && entry.kind !== 'edit')) continue;
    const standing = new Set(pathsOf(entry.files));
    const committed = held.get(entry.id) ?? new Set();
    undos.unshift({ entry, paths: [...committed.difference(standing)], isUndo: true, reverts: holders.get(entry.id) });
    work.push({ entry, paths: [...standing.difference(committed)], isUndo: false, redoneAt: redos.get(entry.id) });
  }
  return [...undos, ...work].filter(({ paths }) => paths.length > 0);
}
