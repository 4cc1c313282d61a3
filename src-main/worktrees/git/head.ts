import { join } from 'node:path';
import { readIfThere } from '../files';
import { isRepository } from '../layout';
import { git, linesOf } from './git';

/** Git's own name for a checkout that is on no branch. */
export const DETACHED = 'HEAD';

/** Returns the branch that a repository is on, or undefined for a plain folder. */
export async function headOf(root: string): Promise<string | undefined> {
  if (!isRepository(root)) return undefined;
  // Every run and every landing asks. Starting git for it took a fan-out of 100 from 13.5 s to 16 s.
  const head = (await readIfThere(join(root, '.git', 'HEAD')))?.toString() ?? '';
  // A repository that keeps its refs in tables has a placeholder here, whose name starts with a dot.
  const named = /^ref: refs\/heads\/([^.].*)/.exec(head)?.[1];
  return named ?? linesOf(await git(['branch', '--show-current'], { cwd: root }))[0] ?? DETACHED;
}
