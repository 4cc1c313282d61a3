import { join } from 'node:path';
import { readIfThere } from '../files';
import { statOf } from '../paths';
import { isRepository } from '../place';
import { currentBranch } from './git';

/** Git's own name for a checkout that is on no branch. */
export const DETACHED = 'HEAD';

/** The branch that a repository is on. Every landing asks, so the usual layout is read without starting git. */
export async function headOf(root: string): Promise<string | undefined> {
  if (!isRepository(root)) return undefined;
  const head = statOf(join(root, '.git'))?.isDirectory() ? await readIfThere(join(root, '.git', 'HEAD')) : null;
  // A repository that keeps its refs in tables has a placeholder here, whose name starts with a dot.
  const named = /^ref: refs\/heads\/([^.].*)/.exec(head?.toString() ?? '')?.[1];
  return named ?? (await currentBranch(root)) ?? DETACHED;
}
