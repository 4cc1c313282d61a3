import { existsSync } from 'node:fs';
import type { Change } from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';
import { untilAwake } from '../../common/suspension';
import type { Edit } from '../git/differences';
import { gone } from '../git/git';
import { editsOf } from '../git/trees';
import type { FolderLocks } from '../home';
import { mergeIn } from '../merging/merge-in';
import { reverse } from '../merging/reversal';
import { onDisk, prober, shown, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { LandOptions, LandOutcome, MergedInSteps, Step, Taken, Tree } from '../worktrees';
import { apply, settle, type Applied } from './apply';
import { KeptChangingError } from './kept-changing';
import { holds } from './targets';
import { joinUnmerged } from './unmerged';

/** The most times that a landing is merged, when the user keeps changing files between the merge and the write. */
const MOST_TRIES = 4;

/** A folder as a landing sees it. */
export interface ManagedFolder {
  readonly store: Store;
  readonly layout: Layout;
  readonly locks: FolderLocks;
  /** Takes a snapshot of the folder. The caller holds the `files` lock. */
  readonly take: (include: readonly GitPath[]) => Promise<Tree>;
}

/** Runs a job on a folder's files while no landing is half made. */
export function withFiles<T>(
  { store, layout, locks }: ManagedFolder,
  job: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  return locks.files.run(async () => {
    if (!existsSync(layout.dir)) throw gone(layout.dir);
    await settle(store.home, layout.root);
    return job();
  }, signal);
}

function conflict(
  { layout }: ManagedFolder,
  paths: readonly GitPath[],
  why: string,
  rework: Change | null,
): LandOutcome {
  const names = paths.map((path) => shown(layout, path));
  return { kind: 'conflict', paths: names, detail: `${listSome(names)}: ${why}`, rework };
}

/** Returns those of the blocking files that already hold what the landing would write. */
async function alreadyThere({ store, layout: { root } }: ManagedFolder, edits: readonly Edit[]): Promise<GitPath[]> {
  const probe = prober(root);
  const same = [];
  for (const { path, to } of edits)
    if (to && (await holds(store, onDisk(root, path), probe(path), to))) same.push(path);
  return same;
}

/**
 * Merges the steps into a tree in order. If a step cannot be merged, this returns the outcome that says why, or else
 * adds the step to `leftOut`, where the options allow that.
 */
async function mergeSteps(
  folder: ManagedFolder,
  base: Tree,
  given: readonly Step[],
  options: LandOptions,
  leftOut: Set<number>,
): Promise<Taken[] | LandOutcome> {
  const named = (paths: readonly GitPath[]): string[] => paths.map((path) => shown(folder.layout, path));
  const { side, settles } = options;
  const steps: Taken[] = [];
  for (const [index, step] of given.entries()) {
    options.signal.throwIfAborted();
    const onto = steps.at(-1)?.result ?? base;
    if (leftOut.has(index)) {
      steps.push({ base: onto, result: onto });
      continue;
    }
    if ('reverses' in step) {
      const { conflicts, files, tree } = await reverse(folder, onto, step);
      if (conflicts.length > 0) return { kind: 'overlap', paths: named(conflicts) };
      steps.push({ base: onto, result: tree, files });
      continue;
    }
    const plain = await mergeIn(folder, onto, step, { ...options, side: undefined });
    const settled = named(plain.conflicts);
    const maySettle = side && settled.length > 0 && settled.every((path) => settles?.includes(path) ?? true);
    const { conflicts, detail, advice, tree } = maySettle ? await mergeIn(folder, onto, step, options) : plain;
    if (conflicts.length > 0) {
      const found = {
        kind: 'conflict',
        paths: named(conflicts),
        detail,
        advice,
        rework: { base, result: tree },
      } as const;
      if (!options.leaveOut) return found;
      options.leaveOut(index, onto === base ? found : null);
      leftOut.add(index);
    }
    steps.push({ base: onto, result: leftOut.has(index) ? onto : tree, settled });
  }
  return steps;
}

async function writeSteps(
  folder: ManagedFolder,
  merged: MergedInSteps,
  { id, signal, allowsMarkers }: LandOptions,
  isUndo: boolean,
): Promise<Applied> {
  await untilAwake(signal);
  const name = typeof id === 'string' ? id : await id(merged);
  return withFiles(
    folder,
    () => apply(folder.store, folder.layout, merged, name, signal, { isUndo, allowsMarkers }),
    signal,
  );
}

async function landNow(folder: ManagedFolder, given: readonly Step[], options: LandOptions): Promise<LandOutcome> {
  const { store, layout } = folder;
  const { signal } = options;
  const isUndo = given.every((step) => 'reverses' in step);
  const write = (change: Change, steps: Taken[]): Promise<Applied> =>
    writeSteps(folder, { ...change, steps }, options, isUndo);
  const landed = async (applied: Change, acknowledge: () => Promise<void>): Promise<LandOutcome> => {
    const paths = (await editsOf(store, applied)).map(({ path }) => shown(layout, path));
    return { kind: 'landed', applied, paths, acknowledge };
  };

  // While nobody else has touched their files, changes need no merge, and so no snapshot.
  const plain = given.flatMap((step) => ('base' in step ? { base: step.base, result: step.result } : []));
  const joined = plain.length === given.length && !options.check && (await joinUnmerged(store, layout, plain));
  if (joined) {
    for (const { base, result } of plain) for (const tree of [base, result]) store.pin(tree);
    const outcome = await write(joined, plain);
    if (outcome.kind === 'applied') return landed(joined, outcome.acknowledge);
  }

  // The snapshot includes an ignored file only if a change started from it. No other ignored file is read or replaced.
  const changes = given.flatMap((step) =>
    'base' in step ? [step] : step.reverses.map(({ change }) => ({ base: change.result, result: change.base })),
  );
  const edits = (await Promise.all(changes.map((change) => editsOf(store, change)))).flat();
  let include = edits.filter(({ from }) => from).map(({ path }) => path);
  const snapshot = (): Promise<Tree> => withFiles(folder, () => folder.take(include), signal);
  const leftOut = new Set<number>();
  let base = await snapshot();
  for (let tries = 1; ; tries++) {
    const steps = await mergeSteps(folder, base, given, options, leftOut);
    if ('kind' in steps) return steps;
    const tree = steps.at(-1)?.result ?? base;
    signal.throwIfAborted();
    if (options.leaveOut && leftOut.size === given.length) return { kind: 'refused', merged: { base, result: tree } };
    const result = options.check ? await options.check({ base, result: tree, steps }) : tree;
    signal.throwIfAborted();
    if (result === null) return { kind: 'refused', merged: { base, result: tree } };
    // A check holds only for the files that it saw, so an edit to any file meanwhile calls for another check.
    const now = options.check ? await snapshot() : base;
    if (now !== base) {
      if (tries === MOST_TRIES) throw new KeptChangingError();
      base = now;
      continue;
    }

    const outcome = await write({ base, result }, steps);
    if (outcome.kind === 'applied') return landed({ base, result }, outcome.acknowledge);
    if (outcome.kind === 'marked')
      return conflict(folder, outcome.paths, 'a conflict is still unresolved.', { base, result });
    include = [...include, ...(await alreadyThere(folder, outcome.edits))];
    const [before, paths] = [base, outcome.edits.map(({ path }) => path)];
    base = await snapshot();
    const moved = new Set((await editsOf(store, { base: before, result: base })).map(({ path }) => path));
    const isUncovered = outcome.edits.every(({ path, from }) => !from && !moved.has(path));
    if (isUncovered && (moved.size === 0 || tries > 1)) {
      return conflict(
        folder,
        paths,
        'something that is ignored or unreadable, or whose name differs only in letter case, is in the way. Move it, and land again.',
        null,
      );
    }
    if (tries === MOST_TRIES)
      return conflict(folder, paths, 'changed again each time this was about to land. Land it again.', null);
  }
}

/** Lands the steps, in order, as one landing. Throws `KeptChangingError` if the folder changes during every check. */
export function land(folder: ManagedFolder, steps: readonly Step[], options: LandOptions): Promise<LandOutcome> {
  return folder.locks.queue.run(() => landNow(folder, steps, options), options.signal);
}
