import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { renamePathSync } from '../../common/held-files';
import { holdsFiles, namesIn, removeAll } from '../files';
import { statOf, toBytes, toText } from '../paths';
import { recordFiles } from '../snapshots/project-snapshot';
import { LIMITS } from '../snapshots/size-limits';
import type { Store } from '../store/store';
import { walk } from '../walk';
import type { SavedRepository, Tree } from '../worktrees';
import { fields, joinFields } from './git';
import { hasItsBase, MAKES_COMMIT, NEW_START, PATCHES, writeLeftWork } from './left-work';
import { writeRepository, type RepositoryCopy } from './repository';
import { withEdits } from './trees';

/** These names in `.git` hold a run's work. The configuration and the hooks are not among them. */
const SAVED =
  /^([A-Z_]+|index|sharedindex\.\w+|packed-refs|refs|logs|objects|lfs|rebase-(merge|apply)|sequencer|left-work)$/;
/** The file in a saved repository that holds its stashes and side commits once more, as patches. */
const PATCH = 'left-work.patch';

/** Whether the run has stashed, committed or switched. A fresh `.git` has no log and no loose ref. */
export function hasHistory(root: string): boolean {
  const gitDir = join(root, '.git');
  const isFolder = statOf(gitDir)?.isDirectory() ?? false;
  return isFolder && ['logs', 'refs', PATCHES].some((name) => holdsFiles(join(gitDir, name)));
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
  const tree = await recordFiles(store, { root: gitDir, dir: gitDir, prefix: '' }, paths);
  await using folder = await store.temporaryFolder();
  const patch = join(folder.path, PATCH);
  if (!(await writeLeftWork(store, root, patch))) return { tree };
  const id = (await store.git(['hash-object', '-w', '--no-filters', patch])).stdout.trim();
  return { tree: await withEdits(store, tree, [{ path: PATCH, to: { mode: '100644', id } }]) };
}

/**
 * Lays a saved repository over a fresh one. If the user has committed since and the run starts from their new files,
 * it gets back its stash and its branches, and takes their HEAD and index. If git has pruned a commit of theirs that
 * those rest on, it gets a fresh repository and the patches.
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
  const saved = [...fields((await store.git(['ls-files', '-z'], { on })).stdout)];
  const lay = (paths: string[]): Promise<unknown> =>
    store.git(['checkout-index', '--force', '-z', '--stdin'], { on, input: joinFields(paths) });
  const patches = saved.filter((path) => path.startsWith(`${PATCHES}/`));
  let paths = saved.filter((path) => path !== PATCH && !patches.includes(path));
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
  await lay([...paths, ...patches]);
  if (isOnNewHead && fresh.head && paths.includes('logs/HEAD')) {
    const who = `Muster <muster@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
    appendFileSync(join(on.root, 'logs/HEAD'), `${fresh.head} ${fresh.head} ${who}${NEW_START}\n`);
  }
  if (!fresh.head || (await hasItsBase(store, root, fresh.head))) return;

  await removeAll(on.root);
  await writeRepository(on.root, fresh, { filters: true });
  await lay(patches);
  tell?.("The user has rewritten a commit that yours rested on, so your repository begins anew from the user's HEAD.");
  if (!saved.includes(PATCH)) return;
  const name = `${PATCHES}/${tree.slice(0, 10)}.patch`;
  await lay([PATCH]);
  mkdirSync(join(on.root, PATCHES), { recursive: true });
  renamePathSync(join(on.root, PATCH), join(on.root, name));
  tell?.(`Your stashes and side commits are patches in .git/${name}. Delete that file when you no longer need it.`);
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
