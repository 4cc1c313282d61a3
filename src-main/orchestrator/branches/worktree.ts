import { mkdir } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import type { ConversationInfo } from '../../../src-shared/conversations';
import type { Change } from '../../../src-shared/log/changes';
import { ProblemError } from '../../../src-shared/problem';
import { renamePath } from '../../common/held-files';
import { realPath } from '../../common/real-path';
import type { IgnoredFiles } from '../../worktrees/branches/ignored-files';
import { linkSiblings } from '../../worktrees/branches/siblings';
import { copyIgnored, type Gits, mirror, shareTimes, submodulesOf } from '../../worktrees/branches/user-files';
import { randomName, removeAll } from '../../worktrees/files';
import { GitError } from '../../worktrees/git/git';
import { statOf } from '../../worktrees/paths';
import { commitNamed } from '../../worktrees/user-git/repository-state';
import type { UserGit } from '../../worktrees/user-git/user-git';
import type { Worktrees } from '../../worktrees/worktrees';
import { asUser } from '../projects/as-user';
import { isLinked } from './fault';
import { type Place, placeOf } from './places';

const MOST_HOOK_OUTPUT = 2000;

interface Uses {
  home: string;
  worktrees: Worktrees;
  /** The project's folder in the user's checkout. */
  project: string;
}

export interface Filling {
  /** The commit whose files the returned change starts from. */
  commit: string;
  /** The user's uncommitted files that the worktree gets. */
  uncommitted: readonly string[];
}

/** Throws if any worktree of the repository but the one at `own` has the branch checked out. */
export async function requireFree(git: UserGit, name: string, own?: string): Promise<void> {
  const { stdout } = await git(['for-each-ref', '--format=%(refname)%00%(worktreepath)', `refs/heads/${name}`]);
  const [ref, folder] = stdout.replace(/\n$/, '').split('\0');
  if (ref !== `refs/heads/${name}` || !folder || realPath(folder) === own) return;
  throw new ProblemError(
    `The branch ${name} is checked out in ${folder}, and git allows that in one place only. Switch that folder to another branch, or use another name.`,
  );
}

function inBoth<Value>(place: Place, signal: AbortSignal, work: (gits: Gits) => Promise<Value>): Promise<Value> {
  return asUser(place.checkout, signal, (inCheckout) =>
    asUser(place.root, signal, (inWorktree) => work({ inCheckout, inWorktree })),
  );
}

async function ignoredFiles({ worktrees, project }: Uses, signal: AbortSignal): Promise<IgnoredFiles> {
  // What is ignored is told by what the latest snapshot lacks.
  await worktrees.project(project).snapshot({ signal });
  return worktrees.branches.ignoredIn(project);
}

/** The subagents of a branch go by the worktree's `.worktreeinclude`, which the user may not have committed. */
function includeFiles({ checkout, prefix }: Place): string[] {
  const paths = new Set(['.worktreeinclude', posix.join(prefix, '.worktreeinclude')]);
  return [...paths].filter((path) => statOf(join(checkout, path)));
}

/** Runs the hook as `git worktree add` would, but only once the dependencies that it may need are there. */
async function runHook(git: UserGit): Promise<void> {
  const head = (await git(['rev-parse', 'HEAD'])).stdout.trim();
  const args = ['hook', 'run', '--ignore-missing', 'post-checkout', '--', '0'.repeat(head.length), head, '1'];
  await git(args).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    const output = error.stderr.trim().slice(-MOST_HOOK_OUTPUT) || `Its exit code was ${error.exitCode}.`;
    throw new ProblemError(
      `The repository's post-checkout hook failed, so the branch got no worktree. Fix the hook, and try again.\n${output}`,
    );
  });
}

/**
 * Checks a branch out, and gives it the user's surroundings. `start` leads from the files of `filling.commit` to those
 * files with the user's uncommitted work. After a failure the caller removes what was made.
 */
export async function makeWorktree(
  uses: Uses,
  place: Place,
  { commit, uncommitted }: Filling,
  signal: AbortSignal,
): Promise<{ start: Change; leftOut: string[] }> {
  const { name, root, dir, checkout, holder } = place;
  const ignored = await ignoredFiles(uses, signal);
  if (ignored.root !== checkout)
    throw new ProblemError(
      `The repository at ${checkout} does not hold this folder as a part of it. Open ${checkout} instead.`,
    );
  const how = { platform: uses.worktrees.project(uses.project).platform, signal };
  await mkdir(holder, { recursive: true });
  return inBoth(place, signal, async (gits) => {
    const git = gits.inWorktree;
    await gits.inCheckout(['worktree', 'add', '--no-checkout', '--', root, name]);
    const checkOut = async (wanted: string): Promise<void> => {
      await git(['read-tree', '--reset', '-u', '--no-recurse-submodules', wanted]);
      await mirror(place, [...(await submodulesOf(git)), ...includeFiles(place)], ignored, how);
      await mkdir(dir, { recursive: true });
    };
    await checkOut(commit);
    const folder = uses.worktrees.project(dir);
    const base = await folder.snapshot({ signal });
    if ((await commitNamed(git, 'HEAD')) !== commit) await checkOut('HEAD');
    if (ignored.lent.length > 0) await shareTimes(gits, place);
    await mirror(place, uncommitted, ignored, how);
    const result = uncommitted.length > 0 ? await folder.snapshot({ signal }) : base;
    const leftOut = await copyIgnored(gits, place, ignored, how);
    linkSiblings(how.platform, place, uses.home);
    await runHook(git);
    return { start: { base, result }, leftOut };
  });
}

/** Lists ignored files in the user's `.worktreeinclude`. A branch's worktree gets the files and the list at once. */
export async function include(
  { home, worktrees }: Omit<Uses, 'project'>,
  conversation: { info(): ConversationInfo },
  paths: readonly string[],
): Promise<void> {
  const { project } = conversation.info();
  await worktrees.project(project).include(paths);
  const place = placeOf(home, conversation.info());
  if (!place) return;
  const { signal } = new AbortController();
  const ignored = await ignoredFiles({ home, worktrees, project }, signal);
  const { platform } = worktrees.project(project);
  await inBoth(place, signal, (gits) => copyIgnored(gits, place, { ...ignored, lent: [] }, { platform, signal }));
  await worktrees.project(place.dir).include(paths);
}

/** Makes git know a worktree again, after its repository has moved or has dropped its record of it. */
export async function relink(place: Place, signal: AbortSignal | undefined): Promise<void> {
  const { name, root, checkout, holder } = place;
  await asUser(checkout, signal, async (git) => {
    await git(['worktree', 'repair', root], { exitCodes: [0, 1, 128] });
    if (isLinked(place)) return;
    await requireFree(git, name, root);
    // Git adds a worktree only in an empty folder, so the link to the repository is taken from such a one.
    const spare = join(holder, randomName());
    await git(['worktree', 'add', '--force', '--no-checkout', '--', join(spare, basename(root)), name]);
    await renamePath(join(spare, basename(root), '.git'), join(root, '.git'));
    await removeAll(spare);
    await git(['worktree', 'repair', root]);
    await asUser(root, signal, (inWorktree) => inWorktree(['read-tree', 'HEAD']));
  });
}
