import { dirname, join } from 'node:path';
import { contains } from '../../../common/within';
import { cachesFolder } from '../../../terminals/sandboxes/caches';
import { createTerminals } from '../../../terminals/terminals';
import { removeAll } from '../../../worktrees/files';
import { isRepository, isTooBroad } from '../../../worktrees/layout';
import { keyOf } from '../../../worktrees/paths';
import { checkProject } from '../../landings/verify/project-check';
import { propose } from '../../projects/proposals/propose';
import { requireFolder } from '../../projects/require-folder';
import type { Services } from '../../services';
import { type Bench, openAlone } from '../bench';
import { failed, type Finding, passed } from '../finding';

type Uses = Pick<Services, 'home' | 'platform' | 'log' | 'settings' | 'models' | 'worktrees'>;

/**
 * Returns the project that a folder is in: the nearest folder, from it upwards, that Muster knows or that is a
 * repository, or else the folder itself if it has a manifest. The user's home folder is never one.
 */
export async function projectAround({ home, log, settings }: Uses, folder: string): Promise<string | null> {
  const start = requireFolder(folder);
  const conversations = log.conversations().filter(({ scratch }) => !scratch);
  const onBranch = conversations.find(({ branch }) => branch && contains(branch.dir, start));
  if (onBranch) return onBranch.project;
  if (contains(home, start)) return null;
  const known = new Set([...Object.keys(settings.current().projects), ...conversations.map(({ project }) => project)]);
  for (let dir = start; !isTooBroad(dir); dir = dirname(dir)) if (known.has(dir) || isRepository(dir)) return dir;
  return !isTooBroad(start) && (await propose(start)) ? start : null;
}

/** Runs "Check this project". `tell` hears which commands are run. */
export async function checkOwnProject(
  uses: Uses,
  { path, bench, tell }: { path: string; bench: Bench; tell: (doing: string) => void },
  signal: AbortSignal,
): Promise<Finding> {
  const { home, platform, log, settings, models } = uses;
  await using owned = new AsyncDisposableStack();
  owned.defer(async () => {
    // All the projects of a repository share the cache of its top folder.
    const isInUse = log.conversations().some(({ project }) => contains(path, project));
    if (!isInUse) await removeAll(join(cachesFolder(home), keyOf(path)));
  });
  // These are the user's own commands, from which the real home and its keys must be hidden.
  const terminals = owned.use(createTerminals({ home, platform, secretVariables: () => models.keyVariables() }));
  // Only the engine's own stores know to leave Muster's home out of a snapshot.
  const worktrees = contains(path, home) ? uses.worktrees : bench.worktrees;
  const opened = openAlone(path, { home, settings, worktrees, terminals, machines: bench.machines });
  const commands = opened.project.commands();
  if (!commands) {
    await opened.project.folder().requireFits();
    return passed('It fits in a snapshot. It has no verify command, so none was run. Settings → Project takes one.');
  }
  const setUp = commands.setup ? `\`${commands.setup}\` and then ` : '';
  tell(`Running ${setUp}\`${commands.command}\` in a fresh workspace.`);
  const { ok, summary, output, differences } = await checkProject(opened, signal);
  return ok
    ? passed(summary)
    : failed(summary, { output, cures: differences.map(({ message }) => message), fix: 'project' });
}
