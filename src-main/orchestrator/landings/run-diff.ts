import { pathsOf } from '../../../src-shared/log/record';
import type { Run } from '../../../src-shared/log/runs';
import type { ProjectFolder } from '../../worktrees/worktrees';

/** Returns a unified diff of what the folder has of a landed run, or else of the run's latest work. */
export async function diffOfRun(
  folder: ProjectFolder,
  run: Run,
  only: { path?: string; entryId?: string } = {},
): Promise<string> {
  if (run.landing.state !== 'landed') return run.change ? folder.diff(run.change, only.path) : '';
  const patches: string[] = [];
  for (const { id, change, files, written } of run.landed) {
    if (id !== (only.entryId ?? id)) continue;
    const isWhole = only.path === undefined && files.length === written.length;
    const paths = isWhole ? [undefined] : pathsOf(files).filter((path) => path === (only.path ?? path));
    for (const path of paths) patches.push(await folder.diff(change, path));
  }
  return patches.join('');
}
