import { join } from 'node:path';
import { listSome, plural } from '../../../src-shared/text';
import { holdsFiles } from '../files';
import { statOf } from '../paths';
import type { Store } from '../store/store';
import { walk } from '../walk';
import type { Capture } from '../worktrees';
import { linesOf } from './git';
import { inspectRepository, plainText } from './inspect-repository';

const LEFT_WORK = 'It left work ';
export const MAKES_COMMIT = /^\w+ (\w+) [^\t]*\t(commit|merge|cherry-pick|rebase|revert|am)\b/;
/** Marks where in HEAD's log the run moved to a newer commit of the user's. Saved logs hold this exact text. */
export const NEW_START = "\tmuster: moved to the user's HEAD";
/** The folder in a run's `.git` for the patches that stand in for commits which git can no longer read. */
export const PATCHES = 'left-work';
const UNFINISHED = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};
const ANYWAY = { exitCodes: [0, 1, 128, 129] };

/** What the logs of a run's repository say that it has done. */
interface RunHistory {
  /** What HEAD holds. */
  current: string;
  /** The lines of HEAD's log. */
  moves: string[];
  stashes: string[];
  /** The branches that the run committed on, other than the current one. */
  committedOn: string[];
  /** The run's own commits that it left while they were on no branch. */
  detached: string[];
}

async function readHistory(gitDir: string): Promise<RunHistory> {
  const logOf = (name: string): string[] => plainText(join(gitDir, name)).split('\n').filter(Boolean);
  const current = plainText(join(gitDir, 'HEAD')).trim();
  const committedOn = [];
  for await (const { path } of walk(gitDir, 'logs/refs/heads')) {
    const ref = path.slice('logs/'.length);
    if (current !== `ref: ${ref}` && logOf(path).some((line) => MAKES_COMMIT.test(line))) committedOn.push(ref);
  }
  const moves = logOf('logs/HEAD');
  const made = new Set(moves.map((line) => MAKES_COMMIT.exec(line)?.[1]));
  const detached = moves.flatMap((line) => {
    const id = /\tcheckout: moving from ([0-9a-f]{40,64}) to /.exec(line)?.[1];
    return id && made.has(id) ? [id] : [];
  });
  const stashes = logOf('logs/refs/stash').flatMap((line) => /^\w+ ([0-9a-f]{40,64}) /.exec(line)?.[1] ?? []);
  return { current, moves, stashes, committedOn, detached };
}

const tipsOf = ({ stashes, committedOn, detached }: RunHistory): string[] => [...stashes, ...committedOn, ...detached];

/** Writes a run's stashes and side commits as patches, which need none of the user's commits. Says whether there are any. */
export async function writeLeftWork(store: Store, root: string, file: string): Promise<boolean> {
  const gitDir = join(root, '.git');
  const history = await readHistory(gitDir);
  const tips = tipsOf(history);
  if (tips.length === 0) return false;
  const own = history.committedOn.map((ref) => `--exclude=${ref.slice('refs/heads/'.length)}`);
  const form = ['--format=email', '--binary', '--diff-merges=first-parent', '--topo-order', '--reverse'];
  const range = ['--ignore-missing', ...tips, '--not', 'HEAD', ...own, '--branches', '--remotes', '--'];
  await inspectRepository(store, { root, gitDir }, (run) =>
    run(['log', ...form, `--output=${file}`, ...range], ANYWAY),
  );
  return (statOf(file)?.size ?? 0) > 0;
}

/** Whether the project still has the commits that the run's commits rest on. The project is known to have `head`. */
export async function hasItsBase(store: Store, root: string, head: string): Promise<boolean> {
  const gitDir = join(root, '.git');
  const tips = tipsOf(await readHistory(gitDir));
  return inspectRepository(store, { root, gitDir }, async (run) => {
    const current = linesOf(await run(['rev-parse', '--quiet', '--verify', 'HEAD'], ANYWAY));
    const { stderr } = await run(['rev-list', '--quiet', ...current, ...tips, '--not', head, '--'], ANYWAY);
    return !/bad object|could not read/i.test(stderr);
  });
}

/** Tells of the work that a worktree's repository holds and its files do not. */
export async function describeRepository(store: Store, root: string): Promise<Pick<Capture, 'notes' | 'hasLeftWork'>> {
  const gitDir = join(root, '.git');
  const { current, moves, stashes, committedOn, detached } = await readHistory(gitDir);
  const places =
    stashes.length > 0 ? [stashes.length === 1 ? 'in a git stash' : `in ${stashes.length} git stashes`] : [];
  if (committedOn.length > 0 || detached.length > 0) {
    await inspectRepository(store, { root, gitDir }, async (run) => {
      const unmerged = await run(['for-each-ref', '--format=%(refname)', '--no-merged=HEAD', 'refs/heads'], ANYWAY);
      // Where HEAD cannot be read, nothing is known to be merged.
      const refs = unmerged.exitCode === 0 ? linesOf(unmerged).filter((ref) => committedOn.includes(ref)) : committedOn;
      const names = refs.map((ref) => ref.slice('refs/heads/'.length));
      if (names.length > 0) places.push(`on the git ${names.length > 1 ? 'branches' : 'branch'} ${listSome(names)}`);
      const loose = detached.length > 0 ? linesOf(await run(['rev-list', ...detached, '--not', '--all'], ANYWAY)) : [];
      if (loose.length > 0)
        places.push(`in ${plural(loose.length, 'commit')} on no branch (${loose[0]?.slice(0, 10)})`);
    });
  }
  if (holdsFiles(join(gitDir, PATCHES))) places.push(`in .git/${PATCHES}`);
  const latest = moves.slice(moves.findLastIndex((line) => line.endsWith(NEW_START)) + 1);
  const first = latest.map((line) => /\tcheckout: moving from (\S+) to /.exec(line)?.[1]).find(Boolean);
  const branch = /^ref: refs\/heads\/(.+)/.exec(current)?.[1];
  const isUsers = plainText(join(gitDir, 'packed-refs')).includes(` refs/heads/${branch}\n`);
  const unfinished = Object.entries(UNFINISHED).find(([name]) => statOf(join(gitDir, name)))?.[1];
  const notes = [
    places.length > 0 &&
      `${LEFT_WORK}${places.join(' and ')}, which is no part of its change. It gets that back when it is resumed or sent a message.`,
    isUsers &&
      first !== undefined &&
      first !== branch &&
      `It switched from ${first} to the git branch ${branch}, so its change includes the differences between them.`,
    unfinished !== undefined &&
      `It ended in the middle of a git ${unfinished}, so its change may be incomplete or hold conflict markers. Resume it to finish.`,
  ].filter((note) => note !== false);
  return { notes, ...(places.length > 0 && { hasLeftWork: true }) };
}
