import { z } from 'zod';
import { changeSchema, type FileChange, fileChangeSchema } from './changes';

/** Some or all of the files of an earlier entry. */
const partSchema = z.object({ id: z.string(), paths: z.array(z.string()) });
export type Part = z.infer<typeof partSchema>;

/** One write to a folder, as it was really made. */
export const entrySchema = z.object({
  id: z.string(),
  /** An `edit` is one tool call of the main agent's. */
  kind: z.enum(['landing', 'edit', 'undo', 'redo']),
  turnId: z.string(),
  /** This is null for an edit, and for the undo or redo of a whole turn. */
  runId: z.string().nullable(),
  /** The trees before and after, which differ by exactly what was written. */
  change: changeSchema,
  files: z.array(fileChangeSchema),
  /** This is false for a write to a parent's worktree, which reaches the project as the parent's work. */
  inProject: z.boolean(),
  /** Whether the work landed although the project's verify command did not pass it. */
  unverified: z.boolean().optional(),
  /**
   * For the landing of only some files or hunks: the run's own trees before and after them, and the files in which they
   * take back the user's work.
   */
  selected: changeSchema.extend({ takesBack: z.array(z.string()).optional() }).optional(),
  /** For an undo: the ids of such landings that now wait with the rest of their run's work again. */
  returned: z.array(z.string()).optional(),
  /** For an edit that a command made: the command, and the files that someone else may have changed meanwhile. */
  command: z.string().optional(),
  unproven: z.array(z.string()).optional(),
  /** The report files that the command wrote where git ignores them. They are listed, and Undo leaves them. */
  reports: z.array(z.string()).optional(),
  /** The landings and edits that an undo takes back, or that a redo brings back. */
  parts: z.array(partSchema).optional(),
  /** The undo that a redo reverses. */
  undoId: z.string().optional(),
  /** The branch that the folder was on. */
  branch: z.string().optional(),
});
export type Entry = z.infer<typeof entrySchema>;

/** An entry as later entries have left it. Its `files` are those that have not been undone. */
export interface Recorded extends Entry {
  seq: number;
  written: FileChange[];
  /** Whether all of the entry has been undone. */
  isReversed: boolean;
  /** Of an undo's parts, those that have not been redone. */
  notRedone: Part[];
  /** Whether the entry was inferred from a log of version 1, which had no entries. */
  isInferred?: boolean;
  /** Whether the entry was undone, and became part of its run's change again. */
  isReturned?: boolean;
  /** Whether the entry was undone, and its run has since landed its work afresh. */
  isReplaced: boolean;
}

/** All that a conversation has written to folders, oldest first. */
export type Ledger = readonly Recorded[];

/** The run or the turn that an undo or a redo is about. With `entryId`, an undo takes back only that landing. */
export type Target = { runId: string; entryId?: string } | { turnId: string };

/** An undo, or with `redo` the redo of one. */
export type Undoing = Target & { redo?: boolean };

/** Adds an entry. The earlier entries that it does not affect stay the same objects. */
export function withEntry(record: Ledger, entry: Entry & Pick<Recorded, 'isInferred'>, seq: number): Ledger {
  const named = new Map(entry.parts?.map(({ id, paths }) => [id, new Set(paths)]));
  const startsAfresh = entry.kind === 'landing' && landingsOf(record, entry.runId).length === 0;
  const update = (earlier: Recorded): Recorded => {
    const paths = named.get(earlier.id);
    if (entry.returned?.includes(earlier.id)) return { ...earlier, files: [], isReversed: true, isReturned: true };
    if (paths && entry.kind === 'undo') {
      const files = earlier.files.filter(({ path }) => !paths.has(path));
      return { ...earlier, files, isReversed: files.length === 0 };
    }
    if (paths) {
      const back = paths.union(new Set(pathsOf(earlier.files)));
      const files = earlier.written.filter(({ path }) => back.has(path));
      return { ...earlier, files, isReversed: false, isReturned: undefined };
    }
    if (earlier.id === entry.undoId) return withoutParts(earlier, named);
    const isLandedAgain = entry.kind === 'landing' && earlier.kind === 'landing' && earlier.runId === entry.runId;
    return isLandedAgain && (startsAfresh || earlier.isReturned) ? { ...earlier, isReplaced: true } : earlier;
  };
  const notRedone = (entry.kind === 'undo' && entry.parts) || [];
  return [
    ...record.map(update),
    { ...entry, seq, written: entry.files, notRedone, isReversed: false, isReplaced: false },
  ];
}

function withoutParts(undo: Recorded, redone: ReadonlyMap<string, ReadonlySet<string>>): Recorded {
  const notRedone = undo.notRedone.flatMap((part) => {
    const paths = part.paths.filter((path) => !redone.get(part.id)?.has(path));
    return redone.has(part.id) && paths.length === 0 ? [] : [{ id: part.id, paths }];
  });
  return { ...undo, notRedone };
}

export function pathsOf(files: readonly FileChange[]): string[] {
  return [...new Set(files.map(({ path }) => path))];
}

function stands({ kind, isReversed }: Recorded): boolean {
  return (kind === 'landing' || kind === 'edit') && !isReversed;
}

/** Returns a run's landings that have not been undone. */
export function landingsOf(record: Ledger, runId: string | null): Recorded[] {
  return record.filter((entry) => entry.runId === runId && entry.kind === 'landing' && stands(entry));
}

/** Returns a turn's landings and edits that are in the project and have not been undone. */
export function workOfTurn(record: Ledger, turnId: string): Recorded[] {
  return record.filter((entry) => entry.turnId === turnId && entry.inProject && stands(entry));
}

/** Returns the target's latest undo that can be redone, without the parts that have landed afresh since. */
export function redoable(record: Ledger, target: Target): Recorded | undefined {
  const isOwn = ({ kind, runId, turnId }: Recorded): boolean =>
    kind === 'undo' && ('runId' in target ? runId === target.runId : runId === null && turnId === target.turnId);
  if (!record.some(isOwn)) return undefined;
  const replaced = new Set(record.filter(({ isReplaced }) => isReplaced).map(({ id }) => id));
  return record
    .filter(isOwn)
    .map((undo) => ({ ...undo, notRedone: undo.notRedone.filter(({ id }) => !replaced.has(id)) }))
    .findLast(({ notRedone }) => notRedone.length > 0);
}

/** `restore` puts the whole file back, over later edits. `undo` marks a file as undone even if it needs no change. */
export const choicesSchema = z.record(z.string(), z.enum(['undo', 'keep', 'restore']));
export type Choices = z.infer<typeof choicesSchema>;

/** What an undo or a redo would do to one file. */
export interface FilePreview {
  path: string;
  /**
   * `same` means that the changes to the file cancel out. `absent` means that the file lacks them now, as when they are
   * stashed. `gone` means that it was deleted or moved. `overlap` means that later edits overlap the changes.
   */
  outcome: 'changes' | 'removes' | 'same' | 'absent' | 'gone' | 'overlap';
  /** The command during which the file changed, where that may have been someone else's doing. */
  during?: string;
  /** For a redo: the branch on which the work was undone, if the project is on another now. */
  branch?: string;
}
