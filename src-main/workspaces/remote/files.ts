import { posix } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { type GitPath, isUnder, parentsOf, toBytes } from '../../worktrees/paths';
import type { FileOperations, Reach } from '../file-operations';
import { splitPattern } from '../local/search';
import type { Sync } from './sync/sync';

const MOST_LINKS = 8;

/**
 * Returns the file operations for one tool call in a workspace on another machine. They work on the mirror, which the
 * first of them brings up to date, so a call takes one round trip however many operations it makes.
 */
export function remoteFiles(here: FileOperations, sync: Sync, prefix: string): FileOperations {
  const { elsewhere, refused } = sync.mirror;
  const shown = new Set<GitPath>();
  let refreshed: Promise<void> | undefined;
  const fromRoot = (path: string): GitPath => toBytes(posix.join(prefix, path));

  /** Fetches a path that is otherwise left on the machine. Each link on the way to it takes another trip. */
  const show = async (path: string, reach: Reach, isDeep: boolean): Promise<GitPath | undefined> => {
    for (let links = 0; links < MOST_LINKS; links++) {
      // A path that is refused is refused again by the operation itself, in its own words.
      const resolved = await here.resolve({ path, purpose: 'read', reach }).catch(() => null);
      const target = resolved === null || posix.isAbsolute(resolved) ? undefined : fromRoot(resolved);
      if (!target || shown.has(target) || !isUnder(target, elsewhere)) return target;
      shown.add(target);
      if (!(await sync.show(target, isDeep)))
        throw new ProblemError(`${path} is ignored by git, and too large for the file tools. Use the terminal.`);
    }
    return undefined;
  };
  const prepare = async (path: string, reach: Reach, isDeep = false): Promise<void> => {
    await Promise.all([(refreshed ??= sync.refresh()), elsewhere.size > 0 && show(path, reach, isDeep)]);
    const target = elsewhere.size + refused.size > 0 ? await show(path, reach, isDeep) : undefined;
    const blocked = target && [...parentsOf(target), target].find((each) => refused.has(each));
    if (blocked) throw new ProblemError(`${blocked === target ? path : `Part of ${path}`} ${refused.get(blocked)}.`);
  };

  return {
    project: here.project,
    async resolve(request) {
      await prepare(request.path, request.reach);
      return here.resolve(request);
    },
    async read(request) {
      await prepare(request.path, request.reach);
      return here.read(request);
    },
    async write(request) {
      await prepare(request.path, request.reach);
      await sync.write(fromRoot(request.approved), request.bytes, () => here.write(request));
    },
    async list(request, signal) {
      await prepare(splitPattern(request.pattern).base, request.reach, true);
      return here.list(request, signal);
    },
    async search(request, signal) {
      await Promise.all(request.paths.map((path) => prepare(path, request.reach, true)));
      return here.search(request, signal);
    },
    async git(args, signal) {
      await (refreshed ??= sync.refresh());
      return here.git(args, signal);
    },
  };
}
