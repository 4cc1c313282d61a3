import { join } from 'node:path';
import { onDisk, statOf, type GitPath } from '../paths';
import type { Store } from '../store/store';
import { fields } from './git';
import { gitDirOf } from './git-dir';
import { inspectRepository, plainText } from './inspect-repository';

function patternsIn(gitDir: string): string {
  return plainText(join(gitDir, 'info', 'sparse-checkout'));
}

/** Returns a worktree's changed files, less those that are gone only because its run has narrowed its sparse checkout. */
export async function withoutNarrowed(
  store: Store,
  { root, original }: { root: string; original: string },
  changed: GitPath[],
): Promise<GitPath[]> {
  const gitDir = join(root, '.git');
  const patterns = changed.length > 0 && statOf(gitDir)?.isDirectory() && patternsIn(gitDir);
  if (!patterns || patterns === patternsIn(gitDirOf(original))) return changed;
  const { stdout } = await inspectRepository(store, { root, gitDir }, (run) =>
    run(['ls-files', '-z', '-t'], { exitCodes: [0, 128] }),
  );
  const listed = new Set(fields(stdout));
  return changed.filter((path) => !listed.has(`S ${path}`) || statOf(onDisk(root, path)));
}
