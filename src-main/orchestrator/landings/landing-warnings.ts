import { existsSync } from 'node:fs';
import { takesBackWarning } from '../../../src-shared/log/landing-states';
import type { Run } from '../../../src-shared/log/runs';
import { hasToolset } from '../../../src-shared/settings/toolsets';
import { listSome, oneLine } from '../../../src-shared/text';
import { DETACHED } from '../../worktrees/git/head';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import { leftBehind } from '../runs/work/refused-files';
import type { Workspaces } from '../runs/work/workspaces';

/** Returns why only the user may land this work now. Work for a parent's worktree is judged with the parent's. */
export async function warningOf(
  journal: Journal,
  project: OpenProject,
  workspaces: Workspaces,
  run: Run,
): Promise<string | undefined> {
  const { change } = run;
  if (!change || workspaces.destinationOf(run) !== null) return undefined;
  const head = change.branch === undefined ? undefined : await project.folder().head();
  const moved =
    head !== undefined &&
    change.branch !== undefined &&
    head !== change.branch &&
    `The branch has changed: it was made on ${nameOfBranch(change.branch)}, and the project is now on ${nameOfBranch(head)}.`;
  // The mount point of a drive that is not attached is an empty folder. A folder that is gone has its own error.
  const away =
    change.branch !== undefined &&
    head === undefined &&
    existsSync(project.dir) &&
    `It was made in a git repository, and none can be read at ${project.dir} now.`;
  const submodules =
    change.files.some(({ path }) => /(^|\/)\.gitmodules$/.test(path)) &&
    'It changes `.gitmodules`. Landing writes only plain files, so you would have to add, move or remove the submodule with git.';
  const unasked =
    run.outside &&
    !hasToolset(run.tools, 'write') &&
    `${run.outside.name} was not allowed to change files, and has changed these.`;
  const refused = leftBehind(journal, run);
  const partial =
    refused.length > 0 &&
    `It may not be whole, because ${listSome(refused)} could not be fetched from another machine.`;
  return [unasked, takesBackWarning(change), partial, moved, away, submodules].filter(Boolean).join(' ') || undefined;
}

export function nameOfBranch(branch: string): string {
  return branch === DETACHED ? 'no branch' : `\`${oneLine(branch, 100)}\``;
}
