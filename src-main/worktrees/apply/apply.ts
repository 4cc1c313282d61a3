import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Change } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { randomName } from '../files';
import { readBlob } from '../git/blobs';
import type { Edit } from '../git/differences';
import { editsOf, EXECUTABLE, LINK } from '../git/trees';
import type { Home } from '../home';
import { recaseFolders } from '../letter-case';
import { mergeLines } from '../merging/merge';
import { onDisk, parentsOf, prober, type GitPath, type Layout } from '../paths';
import { notesOf } from '../snapshots/notes';
import { Store } from '../store/store';
import type { MergedInSteps } from '../worktrees';
import { noteFolders, tidyFolders } from './folders';
import {
  closePending,
  commitPending,
  dropPending,
  pendingIn,
  writePending,
  type PendingLanding,
} from './pending-landing';
import { planPermissions } from './permissions';
import { describeFailure, Refusal, requireWritable } from './refusals';
import {
  ChangedMeanwhile,
  discardStaging,
  pendingCopyIn,
  stageFiles,
  STAGING_PREFIX,
  swap,
  sweepStaging,
  syncFolders,
  wasSwapped,
} from './staging';
import { holds, inspect, type Target } from './targets';
import { restorePending } from './torn-landing';

export type Applied =
  | { kind: 'applied'; acknowledge: () => Promise<void> }
  | { kind: 'blocked'; edits: readonly Edit[] }
  | { kind: 'marked'; paths: GitPath[] };

function stagingDirOf(pending: PendingLanding): string {
  return join(pending.place.dir, pending.stage);
}

async function abandon(home: Home, pending: PendingLanding): Promise<void> {
  await discardStaging(stagingDirOf(pending));
  dropPending(home, pending.place.root);
}

/** Writes to the disk all that the swap depends on, and returns the files that hold an unresolved conflict. */
async function prepare(
  store: Store,
  pending: PendingLanding,
  targets: readonly Target[],
  options: { change?: MergedInSteps; isUndo: boolean },
): Promise<GitPath[]> {
  const { root } = pending.place;
  const notes = notesOf(store, pending.place);
  await noteFolders(notes, root, targets);
  const permissions = await planPermissions({ store, notes, root }, targets, options);
  await notes.save();
  return stageFiles(store, root, stagingDirOf(pending), targets, permissions);
}

/** Tidies the folders once a change's files are in place, and waits until the folders are on the disk. */
async function settleFolders(store: Store, { place: layout }: PendingLanding, change: Change): Promise<void> {
  const edits = await editsOf(store, change);
  await tidyFolders(store, layout, change);
  await recaseFolders(store, layout.root, change);
  const folders = new Set(['', ...edits.flatMap(({ path }) => parentsOf(path))]);
  await syncFolders([...folders].map((folder) => onDisk(layout.root, folder)));
}

async function finish(store: Store, pending: PendingLanding): Promise<() => Promise<void>> {
  await commitPending(store.home, { ...pending, state: 'whole' });
  await discardStaging(stagingDirOf(pending));
  return closePending(store.home, pending.place.root);
}

/** Returns the edits that a landing has made. If the staging folder was deleted, the project's files are compared. */
async function madeEdits(store: Store, pending: PendingLanding): Promise<Edit[]> {
  const edits = await editsOf(store, pending.applied);
  if (existsSync(stagingDirOf(pending))) return edits.filter((edit) => wasSwapped(stagingDirOf(pending), edit));
  const { root } = pending.place;
  const probe = prober(root);
  const made = [];
  for (const edit of edits) if (await holds(store, onDisk(root, edit.path), probe(edit.path), edit.to)) made.push(edit);
  return made;
}

/** Returns the opposite of an edit. If the user has changed the file since, only the landing's lines are removed. */
async function reversal(store: Store, root: string, { path, from, to }: Edit): Promise<Edit> {
  const plain = { path, from: to, to: from };
  const stats = prober(root)(path);
  const file = onDisk(root, path);
  // On a drive that keeps no permissions, every file reads as executable.
  const asExecutable = to && { ...to, mode: EXECUTABLE };
  if (!from && stats?.isFile() && (await holds(store, file, stats, asExecutable)))
    return { ...plain, from: asExecutable };
  if (!from || !to || from.mode === LINK || !stats?.isFile() || (await holds(store, file, stats, to))) return plain;
  const now = await readFile(file);
  const merged = await mergeLines(store, await readBlob(store, to.id), now, await readBlob(store, from.id));
  if (!merged) return plain;
  return {
    path,
    from: { mode: to.mode, id: await store.writeObject('blob', now) },
    to: { mode: from.mode, id: await store.writeObject('blob', merged) },
  };
}

/** Takes a landing back. This is safe to repeat: it skips each file that is restored already or was changed since. */
async function revert(store: Store, pending: PendingLanding): Promise<void> {
  const { root } = pending.place;
  const back = pending.back ?? [];
  if (!pending.back) for (const edit of await madeEdits(store, pending)) back.push(await reversal(store, root, edit));
  const reverting: PendingLanding = { ...pending, state: 'reverting', back };
  await commitPending(store.home, reverting);
  if (!(await discardStaging(stagingDirOf(pending)))) {
    reverting.stage = STAGING_PREFIX + randomName();
    await commitPending(store.home, reverting);
  }
  const { targets } = await inspect(store, root, back, new Set());
  await prepare(store, reverting, targets, { isUndo: true });
  writeFileSync(pendingCopyIn(stagingDirOf(reverting)), JSON.stringify(reverting));
  await swap(store, pending.place, stagingDirOf(reverting), targets);
  await settleFolders(store, pending, { base: pending.applied.result, result: pending.applied.base });
  await abandon(store.home, reverting);
}

/** Explains why a landing could be neither completed nor taken back. Its record stays, so the next use tries again. */
function leftHalfMade(error: unknown, { place }: PendingLanding): unknown {
  if (!(error instanceof Refusal)) return error;
  return new ProblemError(
    `A landing in ${place.dir} is half made, because ${describeFailure(error, place, STAGING_PREFIX)} and try again. Muster will then complete it or take it back.`,
  );
}

async function swapAndTidy(store: Store, pending: PendingLanding, targets: readonly Target[]): Promise<void> {
  await swap(store, pending.place, stagingDirOf(pending), targets);
  await settleFolders(store, pending, pending.applied);
}

/** Makes the rest of a landing's edits. Returns false if one of their files has changed since, or a write fails. */
async function rollForward(store: Store, pending: PendingLanding): Promise<boolean> {
  const { root } = pending.place;
  const made = new Set((await madeEdits(store, pending)).map(({ path }) => path));
  const rest = (await editsOf(store, pending.applied)).filter(({ path }) => !made.has(path));
  const { targets, blocked } = await inspect(store, root, rest, new Set());
  if (blocked.length > 0 || (rest.length > 0 && !existsSync(stagingDirOf(pending)))) return false;
  return swapAndTidy(store, pending, targets).then(
    () => true,
    (error: unknown) => {
      logSwallowed('completing a pending landing', error);
      return false;
    },
  );
}

/** Completes or reverts a landing that was cut short in a folder, if any. The caller holds the `files` lock. */
export async function settle(home: Home, root: string): Promise<void> {
  const pending = pendingIn(home, root) ?? (await restorePending(home, root));
  // A folder that is missing, as on an unplugged drive, is settled when it is back.
  if (!pending || !existsSync(pending.place.dir)) return;
  const store = new Store(home, pending.store);
  await store
    .use(async () => {
      if (pending.state === 'staging') await abandon(home, pending);
      else if (pending.state === 'whole' || (pending.state === 'swapping' && (await rollForward(store, pending))))
        await finish(store, pending);
      else await revert(store, pending);
    })
    .catch((error: unknown) => {
      throw leftHalfMade(error, pending);
    });
}

/** Changes a folder's files from `base` to `result`, all or none. The caller holds the folder's `files` lock. */
export async function apply(
  store: Store,
  layout: Layout,
  change: MergedInSteps,
  id: string,
  signal: AbortSignal,
  { isUndo = false, allowsMarkers = false } = {},
): Promise<Applied> {
  const { home } = store;
  const applied = { base: change.base, result: change.result };
  const edits = await editsOf(store, applied);
  const failure = (error: unknown): ProblemError =>
    new ProblemError(`Nothing landed, because ${describeFailure(error, layout, STAGING_PREFIX)} and land again.`);
  const { targets, blocked } = await inspect(store, layout.root, edits, home.pathsIn(layout.root)).catch(
    (error: unknown) => {
      throw failure(error);
    },
  );
  if (blocked.length > 0) return { kind: 'blocked', edits: blocked };

  const stage = STAGING_PREFIX + randomName();
  const pending: PendingLanding = {
    id,
    owner: home.enter(),
    store: store.key,
    place: layout,
    stage,
    applied,
    state: 'staging',
  };
  writePending(home, pending);
  try {
    requireWritable(targets, home.platform);
    await sweepStaging(layout.dir);
    const marked = await prepare(store, pending, targets, { change, isUndo });
    // Once a file is replaced, the store has the only copy of what it held.
    await Promise.all([store.sync(), home.syncLog()]);
    signal.throwIfAborted();
    if (marked.length > 0 && !allowsMarkers)
      return await abandon(home, pending).then(() => ({ kind: 'marked', paths: marked }));
    const swapping: PendingLanding = { ...pending, state: 'swapping' };
    await commitPending(home, swapping);
    writeFileSync(pendingCopyIn(stagingDirOf(pending)), JSON.stringify(swapping));
  } catch (error) {
    await abandon(home, pending);
    throw signal.aborted ? error : failure(error);
  }
  try {
    await swapAndTidy(store, pending, targets);
  } catch (error) {
    await revert(store, pending).catch((cause: unknown) => {
      throw leftHalfMade(cause, pending);
    });
    if (error instanceof ChangedMeanwhile)
      return { kind: 'blocked', edits: edits.filter(({ path }) => path === error.path) };
    throw failure(error);
  }
  return { kind: 'applied', acknowledge: await finish(store, pending) };
}
