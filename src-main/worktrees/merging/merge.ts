import { writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Change } from '../../../src-shared/log/runs';
import { removeFile } from '../../common/held-files';
import { randomName } from '../files';
import { readBlob } from '../git/blobs';
import type { Edit, Version } from '../git/differences';
import { fields } from '../git/git';
import { entryAt, renamesOf } from '../git/tree-lookup';
import { editsOf, graft, LINK, withEdits } from '../git/trees';
import { isUnder, type GitPath } from '../paths';
import type { Store } from '../store/store';
import type { LandOptions, Tree } from '../worktrees';
import { classify, pathsOf, SET_ASIDE, type Conflict, type MergeMessage, type Side, type Stages } from './conflicts';
import { followFolders } from './folder-moves';
import { mergePackageJson } from './package-json';
import { withPlainEdits } from './plain-edits';

/** Folders are read one after another, so git is quicker at merging a wide change. */
const MOST_PLAIN_EDITS = 16;

export interface Merged {
  tree: Tree;
  conflicts: GitPath[];
  /** What kind each conflict is. */
  kinds: Conflict[];
}

export interface MergeOptions extends Pick<LandOptions, 'side'> {
  /** Leaves each new file where it was added, even in a folder that the other side renamed. */
  keepsPaths?: boolean;
}

function commit(store: Store, tree: Tree, message: string, parent?: string): Promise<string> {
  const who = 'Muster <muster@localhost> 0 +0000';
  const text = `tree ${tree}\n${parent ? `parent ${parent}\n` : ''}author ${who}\ncommitter ${who}\n\n${message}\n`;
  return store.writeObject('commit', Buffer.from(text));
}

/** Merges trees by way of temporary commits and refs: git 2.38 merges only commits, and labels markers by ref name. */
async function mergeTree(
  store: Store,
  onto: Tree,
  change: Change,
): Promise<{ tree: Tree; stages: Map<GitPath, Stages>; messages: MergeMessage[] }> {
  const base = await commit(store, change.base, 'base');
  const suffix = randomName();
  const [ours, theirs] = [`muster-folder-${suffix}`, `muster-change-${suffix}`];
  const ref = (name: string): string => join(store.dir, 'refs', name);
  try {
    await writeFile(ref(ours), await commit(store, onto, 'folder', base));
    await writeFile(ref(theirs), await commit(store, change.result, 'change', base));
    const { stdout } = await store.git(['merge-tree', '--write-tree', '-z', '--messages', ours, theirs], {
      exitCodes: [0, 1],
    });
    const output = fields(stdout);
    const tree = output.next().value;
    if (!tree) throw new Error(`git could not merge ${change.result}: its store has lost it.`);
    const stages = new Map<GitPath, Stages>();
    for (let entry; (entry = output.next().value);) {
      const [mode = '', id = '', stage] = entry.slice(0, entry.indexOf('\t')).split(' ');
      const path = entry.slice(entry.indexOf('\t') + 1);
      const versions = stages.get(path) ?? [];
      versions[Number(stage) - 1] = { mode, id };
      stages.set(path, versions);
    }
    // After an empty field, each message is a count, that many paths, a type and a sentence.
    const messages: MergeMessage[] = [];
    for (let count; (count = output.next().value); output.next()) {
      const paths = Array.from({ length: Number(count) }, () => output.next().value ?? '');
      messages.push({ paths, type: output.next().value ?? '' });
    }
    return { tree: store.pin(tree), stages, messages };
  } finally {
    await Promise.all([ours, theirs].map((name) => removeFile(ref(name))));
  }
}

/** Merges by line. Returns null for binary files, and for a conflict when no `side` is given to settle it. */
export async function mergeLines(
  store: Store,
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  side?: Side,
): Promise<Buffer | null> {
  await using folder = await store.temporaryFolder();
  const files = Object.entries({ ours, base, theirs }).map(([name, content]) => ({
    path: join(folder.path, name),
    content,
  }));
  await Promise.all(files.map(({ path, content }) => writeFile(path, content)));
  const { exitCode, stdout } = await store.git(
    ['merge-file', '--stdout', ...(side ? [`--${side}`] : []), ...files.map(({ path }) => path)],
    // `git merge-file` exits with the number of conflicts, or with 255 for a binary file.
    { exitCodes: Array.from({ length: 256 }, (_, code) => code) },
  );
  return exitCode === 0 ? Buffer.from(stdout, 'latin1') : null;
}

/** Returns the version that settles a file that both sides changed, or null. Links and binaries are taken whole. */
async function settleFile(
  store: Store,
  path: GitPath,
  [base, ours, theirs]: Stages,
  side?: Side,
): Promise<Version | null> {
  const isManifest = posix.basename(path) === 'package.json';
  if (!base || !ours || !theirs || SET_ASIDE.test(path) || !(side || isManifest)) return null;
  const whole = side ? { ours, theirs }[side] : null;
  if (ours.mode === LINK || theirs.mode === LINK) return whole;
  const [before, mine, other] = await Promise.all([
    readBlob(store, base.id),
    readBlob(store, ours.id),
    readBlob(store, theirs.id),
  ]);
  const byKey = isManifest ? mergePackageJson(before.toString(), mine.toString(), other.toString()) : null;
  const content = byKey ? Buffer.from(byKey) : side && (await mergeLines(store, before, mine, other, side));
  const id = content ? await store.writeObject('blob', content) : whole?.id;
  return id ? { mode: ours.mode === base.mode ? theirs.mode : ours.mode, id } : null;
}

async function mergeOnce(store: Store, onto: Tree, change: Change, side?: Side): Promise<Omit<Merged, 'conflicts'>> {
  const edits = await editsOf(store, change);
  const plain = edits.length <= MOST_PLAIN_EDITS && (await withPlainEdits(store, onto, edits));
  if (plain) return { tree: plain, kinds: [] };
  const { tree, stages, messages } = await mergeTree(store, onto, change);
  const settled: Omit<Edit, 'from'>[] = [];
  const renamed = new Set(messages.filter(({ type }) => type.includes('rename')).flatMap(({ paths }) => paths));
  for (const [path, versions] of stages) {
    if (renamed.has(path)) continue;
    const to = await settleFile(store, path, versions, side);
    if (!to) continue;
    settled.push({ path, to });
    stages.delete(path);
  }
  return { tree: await withEdits(store, tree, settled), kinds: classify(stages, messages) };
}

/** Takes the conflicting edits out of the losing tree. A file renamed into a conflict goes back, with its edits. */
async function withdraw(store: Store, losing: Change, kinds: readonly Conflict[]): Promise<Tree> {
  const paths = pathsOf(kinds);
  const contested = new Set(paths);
  const renames = await renamesOf(store, losing);
  const back: Omit<Edit, 'from'>[] = [];
  for (const { path, to } of await editsOf(store, losing)) {
    const oldName = isUnder(path, contested) ? renames.get(path) : undefined;
    if (oldName && !(await entryAt(store, losing.result, oldName))) back.push({ path: oldName, to });
  }
  const deleted = kinds.flatMap((conflict) => (conflict.kind === 'renamed-deleted' ? conflict.from : []));
  return withEdits(store, await graft(store, losing.result, losing.base, [...paths, ...deleted]), back);
}

/**
 * Applies a change to a tree. Without `side`, conflicts are left in the tree, with markers where a file can hold them.
 * With `side`, the other side gives up its conflicting edits and the merge is repeated, so the winner loses nothing.
 */
export async function merge(store: Store, onto: Tree, change: Change, options: MergeOptions = {}): Promise<Merged> {
  const { base, result } = change;
  if (onto === base) return { tree: result, conflicts: [], kinds: [] };
  if (base === result || onto === result) return { tree: onto, conflicts: [], kinds: [] };
  const { conflicts: moved, ...trees } = options.keepsPaths
    ? { ours: onto, theirs: result, conflicts: [] }
    : await followFolders(store, onto, change, options.side);
  const loser = options.side === 'ours' ? 'theirs' : 'ours';
  for (const tried = new Set<Tree>(); ;) {
    const merged = await mergeOnce(store, trees.ours, { base, result: trees.theirs }, options.side);
    const kinds = [...merged.kinds, ...moved];
    if (!options.side || kinds.length === 0 || tried.has(trees[loser]))
      return { tree: merged.tree, conflicts: pathsOf(kinds), kinds };
    tried.add(trees[loser]);
    trees[loser] = await withdraw(store, { base, result: trees[loser] }, kinds);
  }
}
