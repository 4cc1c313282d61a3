import { isRepository } from '../layout';
import { git, linesOf } from './git';

/** Git's own name for a checkout that is on no branch. */
export const DETACHED = 'HEAD';

/** The branch that a repository is on. Undefined for a plain folder. */
export async function headOf(root: string): Promise<string | undefined> {
  if (!isRepository(root)) return undefined;
  return linesOf(await git(['branch', '--show-current'], { cwd: root }))[0] ?? DETACHED;
}
