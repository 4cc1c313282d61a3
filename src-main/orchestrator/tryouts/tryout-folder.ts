import { setTimeout as delay } from 'node:timers/promises';
import type { Change } from '../../../src-shared/log/changes';
import { pathsOf } from '../../../src-shared/log/record';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { isMadeByTool } from '../../worktrees/tryouts/left-out';
import type { ProjectFolder, Tree, Worktree } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import type { Tryout } from './tryout';

const TRIES = 50;
const RETRY_MS = 100;

/**
 * Takes hold of a tryout's folder, or returns null if it is gone. No process holds one for long, so that `muster land`
 * can take in the edits of a tryout that the window has open.
 */
export async function holdFolder(folder: ProjectFolder, { worktreeId, tree }: Tryout): Promise<Worktree | null> {
  for (let tries = 0; tries < TRIES; tries++) {
    const worktree = await folder.reclaim(worktreeId, tree);
    worktree?.keep();
    if (worktree || !folder.tryouts.exists(worktreeId)) return worktree;
    await delay(RETRY_MS);
  }
  throw new ProblemError("Another Muster process is using the tryout's folder. Try again in a moment.");
}

/** Returns the files that may join a change, as a tree, and the new folders that are taken for build output. */
export async function readFolder(
  folder: ProjectFolder,
  worktree: Worktree,
  tryout: Tryout,
): Promise<{ tree: Tree; output: string[] }> {
  return folder.tryouts.withoutToolFiles({ base: tryout.tree, result: await worktree.snapshot() });
}

/** Names the files that would go with the folder, and that the user may have written. */
export async function unsavedIn(folder: ProjectFolder, worktree: Worktree, tryout: Tryout): Promise<string[]> {
  const { tree, output } = await readFolder(folder, worktree, tryout);
  const { ignored, notLanded = [], hasLeftWork } = await worktree.capture([]).finally(() => worktree.keep());
  const edited = pathsOf(await folder.files({ base: tryout.tree, result: tree }));
  const others = [...ignored, ...notLanded].filter((path) => !isMadeByTool(path));
  return [...new Set([...edited, ...output, ...others, ...(hasLeftWork ? ['a stash or branch in .git'] : [])])];
}

/** Merges a change into a tryout's folder, whole or not at all. Returns the files in which edits are in the way. */
export async function writeFolder(worktree: Worktree, change: Change, signal: AbortSignal): Promise<string[]> {
  if (change.base === change.result) return [];
  const outcome = await worktree.land(change, { id: `tryout-${worktree.id}`, signal });
  if (outcome.kind === 'landed') await outcome.acknowledge();
  return outcome.kind === 'conflict' ? outcome.paths : [];
}

/** Writes the tree that `tryout_updating` has announced. It cannot be stopped, and can be repeated after a crash. */
export async function finishUpdate(
  journal: Journal,
  worktree: Worktree,
  { id, tree, updating }: Tryout,
): Promise<void> {
  if (!updating) return;
  const conflicts = await writeFolder(worktree, { base: tree, result: updating.tree }, new AbortController().signal);
  journal.append({ type: 'tryout_updated', tryoutId: id, isWritten: conflicts.length === 0 });
  if (conflicts.length > 0)
    throw new ProblemError(
      `The tryout was not updated, because your edits to ${listSome(conflicts)} are in the way. Keep or drop them first.`,
    );
}
