import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Change } from '../../../src-shared/log/runs';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { randomName, removeAll } from '../files';
import { readBlob } from '../git/blobs';
import type { Edit } from '../git/differences';
import { editsOf, EXECUTABLE, LINK } from '../git/trees';
import type { Home } from '../home';
import { recaseFolders } from '../letter-case';
import { mergeLines } from '../merging/merge';
import { onDisk, parentsOf, prober, type GitPath, type Place } from '../paths';
import { notesOf } from '../snapshots/notes';
import { Store } from '../store/store';
import { noteFolders, tidyFolders } from './folders';
import { closeEntry, commitEntry, dropEntry, openEntry, writeEntry, type Entry } from './pending-landing';
import { planPermissions } from './permissions';
import { ChangedMeanwhile, entryCopyIn, fillStage, STAGE_PREFIX, swap, syncFolders, wasSwapped } from './staging';
import { holds, inspect, type Target } from './targets';
import { mendEntry } from './torn-landing';

export type Applied =
  | { kind: 'applied'; acknowledge: () => Promise<void> }
  | { kind: 'blocked'; edits: readonly Edit[] }
  | { kind: 'marked'; paths: GitPath[] };

function stageOf({ place, stage }: Entry): string {
  return join(place.dir, stage);
}

async function abandon(home: Home, entry: Entry): Promise<void> {
  await removeAll(stageOf(entry));
  dropEntry(home, entry.place.root);
}

/** Puts all that the swap depends on onto the disk, and returns the files that hold an unresolved conflict. */
async function prepare(
  store: Store,
  entry: Entry,
  targets: readonly Target[],
  options: { change?: Change; isUndo: boolean },
): Promise<GitPath[]> {
  const { root } = entry.place;
  const notes = notesOf(store, entry.place);
  await noteFolders(notes, root, targets);
  const permissions = await planPermissions({ store, notes, root }, targets, options);
  await notes.save();
  return fillStage(store, stageOf(entry), targets, permissions);
}

/** Brings the folders in line with a change whose files are in place, and waits until all of it is on the disk. */
async function settleFolders(store: Store, { place }: Entry, change: Change): Promise<void> {
  const edits = await editsOf(store, change);
  await tidyFolders(notesOf(store, place), place, edits);
  await recaseFolders(store, place.root, change);
  const folders = new Set(['', ...edits.flatMap(({ path }) => parentsOf(path))]);
  await syncFolders([...folders].map((folder) => onDisk(place.root, folder)));
}

async function finish(store: Store, entry: Entry): Promise<() => Promise<void>> {
  await commitEntry(store.home, { ...entry, state: 'whole' });
  await removeAll(stageOf(entry));
  return closeEntry(store.home, entry.place.root);
}

/** The edits of a landing that were made. If someone has deleted the stage, the files themselves must tell. */
async function madeEdits(store: Store, entry: Entry): Promise<Edit[]> {
  const edits = await editsOf(store, entry.applied);
  if (existsSync(stageOf(entry))) return edits.filter((edit) => wasSwapped(stageOf(entry), edit));
  const { root } = entry.place;
  const probe = prober(root);
  const made = [];
  for (const edit of edits) if (await holds(onDisk(root, edit.path), probe(edit.path), edit.to)) made.push(edit);
  return made;
}

/** The edit that takes one back. In a file that the user has changed since, it takes out only the landing's lines. */
async function reversal(store: Store, root: string, { path, from, to }: Edit): Promise<Edit> {
  const plain = { path, from: to, to: from };
  const stats = prober(root)(path);
  const file = onDisk(root, path);
  // On a drive that keeps no permissions, every file reads as executable.
  const asExecutable = to && { ...to, mode: EXECUTABLE };
  if (!from && stats?.isFile() && (await holds(file, stats, asExecutable))) return { ...plain, from: asExecutable };
  if (!from || !to || from.mode === LINK || !stats?.isFile() || (await holds(file, stats, to))) return plain;
  const now = await readFile(file);
  const merged = await mergeLines(store, await readBlob(store, to.id), now, await readBlob(store, from.id));
  if (!merged) return plain;
  return {
    path,
    from: { mode: to.mode, id: await store.writeObject('blob', now) },
    to: { mode: from.mode, id: await store.writeObject('blob', merged) },
  };
}

/** Safe to repeat: it passes over each file that is not as it expects, be it restored already or the user's. */
async function revert(store: Store, entry: Entry): Promise<void> {
  const { root } = entry.place;
  const back = entry.back ?? [];
  if (!entry.back) for (const edit of await madeEdits(store, entry)) back.push(await reversal(store, root, edit));
  const reverting: Entry = { ...entry, state: 'reverting', back };
  await commitEntry(store.home, reverting);
  await removeAll(stageOf(entry));
  const { targets } = await inspect(root, back, new Set());
  await prepare(store, entry, targets, { isUndo: true });
  writeFileSync(entryCopyIn(stageOf(entry)), JSON.stringify(reverting));
  await swap(notesOf(store, entry.place), root, stageOf(entry), targets);
  await settleFolders(store, entry, { base: entry.applied.result, result: entry.applied.base });
  await abandon(store.home, entry);
}

async function carryOut(store: Store, entry: Entry, targets: readonly Target[]): Promise<void> {
  await swap(notesOf(store, entry.place), entry.place.root, stageOf(entry), targets);
  await settleFolders(store, entry, entry.applied);
}

/** Makes the rest of a landing's edits, unless one of their files has changed since. */
async function rollForward(store: Store, entry: Entry): Promise<boolean> {
  const { root } = entry.place;
  const made = new Set((await madeEdits(store, entry)).map(({ path }) => path));
  const rest = (await editsOf(store, entry.applied)).filter(({ path }) => !made.has(path));
  const { targets, blocked } = await inspect(root, rest, new Set());
  if (blocked.length > 0 || (rest.length > 0 && !existsSync(stageOf(entry)))) return false;
  return carryOut(store, entry, targets).then(
    () => true,
    (error: unknown) => {
      logSwallowed('completing a pending landing', error);
      return false;
    },
  );
}

/** Makes whole or absent the landing that was cut short in a folder, if any. The caller holds its `files` lock. */
export async function settle(home: Home, root: string): Promise<void> {
  const entry = openEntry(home, root) ?? (await mendEntry(home, root));
  // A folder that is away, on a drive that is unplugged, is settled when it is back.
  if (!entry || !existsSync(entry.place.dir)) return;
  const store = new Store(home, entry.store);
  await store.use(async () => {
    if (entry.state === 'staging') await abandon(home, entry);
    else if (entry.state === 'whole' || (entry.state === 'swapping' && (await rollForward(store, entry))))
      await finish(store, entry);
    else await revert(store, entry);
  });
}

/** Takes a folder's files from `base` to `result`, all or none. The caller holds its `files` lock. */
export async function apply(
  store: Store,
  place: Place,
  applied: Change,
  id: string,
  signal: AbortSignal,
  isUndo = false,
): Promise<Applied> {
  const { home } = store;
  const edits = await editsOf(store, applied);
  const { targets, blocked } = await inspect(place.root, edits, home.pathsIn(place.root));
  if (blocked.length > 0) return { kind: 'blocked', edits: blocked };

  const stage = STAGE_PREFIX + randomName();
  const entry: Entry = { id, owner: home.enter(), store: store.key, place, stage, applied, state: 'staging' };
  const failure = (error: unknown): ProblemError =>
    new ProblemError(
      `Nothing landed, because ${place.dir} could not be written: ${whyUnwritable(error)}. Fix that and land again.`,
    );
  writeEntry(home, entry);
  try {
    const marked = await prepare(store, entry, targets, { change: applied, isUndo });
    // Once a file is replaced, the store has the only copy of what it held.
    await Promise.all([store.sync(), home.syncLog()]);
    signal.throwIfAborted();
    if (marked.length > 0) return await abandon(home, entry).then(() => ({ kind: 'marked', paths: marked }));
    const swapping: Entry = { ...entry, state: 'swapping' };
    await commitEntry(home, swapping);
    writeFileSync(entryCopyIn(stageOf(entry)), JSON.stringify(swapping));
  } catch (error) {
    await abandon(home, entry);
    throw signal.aborted ? error : failure(error);
  }
  try {
    await carryOut(store, entry, targets);
  } catch (error) {
    await revert(store, entry);
    if (error instanceof ChangedMeanwhile)
      return { kind: 'blocked', edits: edits.filter(({ path }) => path === error.path) };
    throw failure(error);
  }
  return { kind: 'applied', acknowledge: await finish(store, entry) };
}

/** The system's own words name a staged file, which means nothing to the user, so a refusal names their folder instead. */
function whyUnwritable(error: unknown): string {
  const paths =
    error instanceof Error && codeOf(error) === 'EACCES'
      ? ['dest', 'path'].map((key): unknown => Reflect.get(error, key))
      : [];
  const own = paths.find((path) => typeof path === 'string' && !path.includes(STAGE_PREFIX));
  return typeof own === 'string' ? `you have no permission to write in ${dirname(own)} (EACCES)` : messageOf(error);
}
