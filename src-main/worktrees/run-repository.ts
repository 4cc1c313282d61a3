import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listSome, plural } from '../../src-shared/text';
import { namesIn } from './files';
import { fields, joinFields, linesOf } from './git';
import { inspectRepository, plainText } from './inspect-repository';
import { LIMITS } from './limits';
import { statOf, toBytes, toText } from './paths';
import { recordFiles } from './project-snapshot';
import type { RepositoryCopy } from './repository';
import type { Store } from './store';
import { walk } from './walk';
import type { SavedRepository, Tree } from './worktrees';

/** What holds a run's work in its `.git`. Its configuration and hooks are not among these. */
const SAVED = /^([A-Z_]+|index|sharedindex\.\w+|packed-refs|refs|logs|objects|lfs|rebase-(merge|apply)|sequencer)$/;
const MAKES_COMMIT = /^\w+ (\w+) [^\t]*\t(commit|merge|cherry-pick|rebase|revert|am)\b/;
/** Marks the place in a saved log of HEAD from which the run worked on a newer commit of the user's. */
const NEW_START = "\tmuster: moved to the user's HEAD";
export const LEFT_WORK = 'It left work ';
const UNFINISHED = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** A fresh copy has no log and no loose ref, so this tells without a process whether git has stashed, committed or switched. */
export function hasHistory(root: string): boolean {
  const gitDir = join(root, '.git');
  const hasFiles = (name: string): boolean =>
    (statOf(join(gitDir, name))?.isDirectory() ?? false) && namesIn(join(gitDir, name)).length > 0;
  return (statOf(gitDir)?.isDirectory() ?? false) && ['logs', 'refs'].some(hasFiles);
}

/** Saves a worktree's `.git` as plain files, so that git never runs against it. There is no tree if it is too large. */
export async function saveRepository(store: Store, root: string): Promise<{ tree?: Tree }> {
  const gitDir = join(root, '.git');
  const paths = [];
  let bytes = 0;
  for (const top of namesIn(gitDir).filter((name) => SAVED.test(name))) {
    for await (const { path, stats } of walk(gitDir, top, (folder) => folder.path !== 'objects/info')) {
      if (!stats.isFile() || path.endsWith('.lock')) continue;
      paths.push(toBytes(path));
      bytes += stats.size;
    }
  }
  if (bytes > LIMITS.untrackedBytes) return {};
  return { tree: await recordFiles(store, { root: gitDir, dir: gitDir, prefix: '' }, paths) };
}

/**
 * Lays a saved repository over a fresh one. If the user has committed since and the run starts from their new files,
 * it gets back its stash and its branches, and takes their HEAD and index.
 */
export async function restoreRepository(
  store: Store,
  root: string,
  fresh: RepositoryCopy,
  { tree, head, isSameWork, tell }: SavedRepository,
): Promise<void> {
  await using folder = await store.temporaryFolder();
  const on = { root: join(root, '.git'), index: join(folder.path, 'index') };
  if ((await store.git(['read-tree', tree], { on, exitCodes: [0, 128] })).exitCode !== 0)
    return tell?.('The stashes, branches and commits that you had made are gone.');
  let paths = [...fields((await store.git(['ls-files', '-z'], { on })).stdout)];
  const isOnNewHead = !isSameWork && head !== fresh.head;
  if (isOnNewHead) {
    const refOf = (line: string): string => line.slice(line.indexOf(' ') + 1);
    const users = new Set(fresh.files.get('packed-refs')?.toString('latin1').split('\n').map(refOf));
    const packed = paths.includes('packed-refs')
      ? (await store.git(['cat-file', 'blob', `${tree}:packed-refs`])).stdout
      : '';
    const own = packed.match(/^\w+ refs\/.*$/gm) ?? [];
    const lines = own.filter((line) => !users.has(refOf(line))).map((line) => `${line}\n`);
    appendFileSync(join(on.root, 'packed-refs'), lines.join(''), 'latin1');
    const clashing = paths.filter((path) => path.startsWith('refs/heads/') && users.has(path));
    const taken = new Set([...users, ...paths]);
    for (const notice of await renameBranches(store, on.root, tree, clashing, taken)) tell?.(notice);
    paths = paths.filter((path) => /^(objects|lfs|refs|logs)\//.test(path) && !users.has(path.replace(/^logs\//, '')));
  }
  await store.git(['checkout-index', '--force', '-z', '--stdin'], { on, input: joinFields(paths) });
  if (isOnNewHead && fresh.head && paths.includes('logs/HEAD')) {
    const who = `Muster <muster@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
    appendFileSync(join(on.root, 'logs/HEAD'), `${fresh.head} ${fresh.head} ${who}${NEW_START}\n`);
  }
}

/** Gives another name to each side branch that the run committed on and that the user also has, and says so. */
async function renameBranches(
  store: Store,
  gitDir: string,
  tree: Tree,
  refs: readonly string[],
  taken: ReadonlySet<string>,
): Promise<string[]> {
  const saved = async (path: string): Promise<string> =>
    (await store.git(['cat-file', 'blob', `${tree}:${toText(path)}`], { exitCodes: [0, 128] })).stdout;
  const notices = [];
  for (const ref of refs) {
    const log = taken.has(`logs/${ref}`) ? await saved(`logs/${ref}`) : '';
    // What it committed on the branch that it ended on was in its change.
    if (!log.split('\n').some((line) => MAKES_COMMIT.test(line)) || (await saved('HEAD')).trim() === `ref: ${ref}`)
      continue;
    let renamed = `${ref}-subagent`;
    for (let count = 2; taken.has(renamed); count++) renamed = `${ref}-subagent-${count}`;
    for (const [path, text] of [
      [renamed, await saved(ref)],
      [`logs/${renamed}`, log],
    ] as const) {
      const file = join(gitDir, toText(path));
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, 'latin1');
    }
    const [old, now] = [ref, renamed].map((name) => toText(name.slice('refs/heads/'.length)));
    notices.push(`The git branch ${old} is now the user's. Your commits on it are on the branch ${now}.`);
  }
  return notices;
}

/** Sentences on the work that a worktree's repository holds and its files do not. */
export async function describeRepository(store: Store, root: string): Promise<string[]> {
  const gitDir = join(root, '.git');
  const logOf = (name: string): string[] => plainText(join(gitDir, name)).split('\n').filter(Boolean);
  const current = plainText(join(gitDir, 'HEAD')).trim();
  const committedOn = new Set<string>();
  for await (const { path } of walk(gitDir, 'logs/refs/heads')) {
    const ref = path.slice('logs/'.length);
    if (current !== `ref: ${ref}` && logOf(path).some((line) => MAKES_COMMIT.test(line))) committedOn.add(ref);
  }
  const moves = logOf('logs/HEAD');
  const made = new Set(moves.map((line) => MAKES_COMMIT.exec(line)?.[1]));
  const detached = moves.flatMap((line) => {
    const id = /\tcheckout: moving from ([0-9a-f]{40,64}) to /.exec(line)?.[1];
    return id && made.has(id) ? [id] : [];
  });

  const stashes = logOf('logs/refs/stash').length;
  const places = stashes > 0 ? [stashes === 1 ? 'in a git stash' : `in ${stashes} git stashes`] : [];
  if (committedOn.size > 0 || detached.length > 0) {
    await inspectRepository(store, { root, gitDir }, async (run) => {
      const anyway = { exitCodes: [0, 128, 129] };
      const unmerged = await run(['for-each-ref', '--format=%(refname)', '--no-merged=HEAD', 'refs/heads'], anyway);
      // Where HEAD cannot be read, nothing is known to be merged.
      const refs = unmerged.exitCode === 0 ? linesOf(unmerged).filter((ref) => committedOn.has(ref)) : [...committedOn];
      const names = refs.map((ref) => ref.slice('refs/heads/'.length));
      if (names.length > 0) places.push(`on the git ${names.length > 1 ? 'branches' : 'branch'} ${listSome(names)}`);
      const loose = detached.length > 0 ? linesOf(await run(['rev-list', ...detached, '--not', '--all'], anyway)) : [];
      if (loose.length > 0)
        places.push(`in ${plural(loose.length, 'commit')} on no branch (${loose[0]?.slice(0, 10)})`);
    });
  }
  const latest = moves.slice(moves.findLastIndex((line) => line.endsWith(NEW_START)) + 1);
  const first = latest.map((line) => /\tcheckout: moving from (\S+) to /.exec(line)?.[1]).find(Boolean);
  const branch = /^ref: refs\/heads\/(.+)/.exec(current)?.[1];
  const isUsers = plainText(join(gitDir, 'packed-refs')).includes(` refs/heads/${branch}\n`);
  const unfinished = Object.entries(UNFINISHED).find(([name]) => statOf(join(gitDir, name)))?.[1];
  return [
    places.length > 0 &&
      `${LEFT_WORK}${places.join(' and ')}, which is no part of its change. It gets that back when it is resumed or sent a message.`,
    isUsers &&
      first !== undefined &&
      first !== branch &&
      `It switched from ${first} to the git branch ${branch}, so its change includes the differences between them.`,
    unfinished !== undefined &&
      `It ended in the middle of a git ${unfinished}, so its change may be incomplete or hold conflict markers. Resume it to finish.`,
  ].filter((note) => note !== false);
}
