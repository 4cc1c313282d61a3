import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { removeFile } from '../../common/held-files';
import { writeWhole } from '../../common/write-whole';
import { tryLock, waitForLock } from '../../storage/file-lock';
import { namesIn, syncToDisk } from '../files';
import { linesOf } from '../git/git';
import { statOf } from '../paths';
import { besidePack, looseFiles, packFiles, packFolder, type ObjectFile } from './object-files';
import type { Store } from './store';

/** A store is packed when it has grown by this share since the last time, so all its packing takes linear time. */
const DUE = { share: 0.5, bytes: 4 * 1024 ** 2, files: 5000 };
/** One thread leaves the processors to the runs. Versions of a file sort together, so a short window finds them. */
const PACKING = ['-q', '--threads=1', '--window=4', '--window-memory=512m', '--delta-base-offset', '--non-empty'];
const LEFT_OVER_MS = 60 * 60 * 1000;
const AT_ONCE = 32;

export interface Contents {
  loose: ObjectFile[];
  packs: ObjectFile[];
}

export async function contentsOf({ dir }: Store): Promise<Contents> {
  return { loose: await looseFiles(dir), packs: packFiles(dir) };
}

function bytesOf({ loose, packs }: Contents): number {
  return [...loose, ...packs].reduce((sum, { bytes }) => sum + bytes, 0);
}

/** Holds the store's size when it was last packed, or else after its first snapshot. */
function sizeNote({ dir }: Store): string {
  return join(dir, 'packed-size');
}

export async function noteFirstSize(store: Store): Promise<void> {
  if (!existsSync(sizeNote(store)))
    writeWhole(sizeNote(store), String(bytesOf(await contentsOf(store))), { fsync: false });
}

export async function hasGrown(store: Store): Promise<boolean> {
  const before = existsSync(sizeNote(store)) ? Number(readFileSync(sizeNote(store), 'utf8')) || 0 : 0;
  const now = await contentsOf(store);
  return now.loose.length > DUE.files || bytesOf(now) - before > Math.max(DUE.bytes, before * DUE.share);
}

/** Whoever moves or deletes a store's object files, or copies them all, holds this lock. */
export function tryPackLock({ home, key }: Store): Disposable | null {
  return tryLock(home.lockFile(`pack-${key}`));
}

export function waitForPackLock({ home, key }: Store): Promise<Disposable> {
  return waitForLock(home.lockFile(`pack-${key}`));
}

export async function allObjects(store: Store, signal: AbortSignal): Promise<string[]> {
  return linesOf(await store.git(['cat-file', '--batch-all-objects', '--batch-check=%(objectname)'], { signal }));
}

/** Writes these objects, each given as an id and perhaps a path, into one pack on the disk. Returns its file's name. */
export async function writePack(store: Store, lines: readonly string[], signal: AbortSignal): Promise<string> {
  const input = lines.map((line) => `${line}\n`).join('');
  const [name] = linesOf(
    await store.git(['pack-objects', ...PACKING, join(packFolder(store.dir), 'pack')], { input, signal }),
  );
  await syncToDisk(packFolder(store.dir), 'folder');
  return `pack-${name}.pack`;
}

/** Deletes the files that a new pack takes the place of, and the drafts that killed commands have left. */
export async function replaceWith(store: Store, pack: string, { loose, packs }: Contents): Promise<void> {
  const old = packs.map(({ path }) => path).filter((path) => basename(path) !== pack);
  const objects = join(store.dir, 'objects');
  const drafts = [objects, ...namesIn(objects).map((name) => join(objects, name))]
    .filter((folder) => statOf(folder)?.isDirectory())
    .flatMap((folder) => namesIn(folder).flatMap((name) => (name.includes('tmp') ? join(folder, name) : [])))
    .filter((path) => Number(statOf(path)?.mtimeMs) < Date.now() - LEFT_OVER_MS);
  // Without its index git no longer looks at a pack, so that goes first.
  for (const path of old) await removeFile(besidePack(path, 'idx'));
  const files = [...old, ...old.map((path) => besidePack(path, 'rev')), ...loose.map(({ path }) => path), ...drafts];
  await pLimit(AT_ONCE).map(files, (path) => removeFile(path));
  writeWhole(sizeNote(store), String(bytesOf(await contentsOf(store))), { fsync: false });
}

/** Stores the versions of each file as their differences. It loses no object, so any process may be at work meanwhile. */
export async function packAll(store: Store, signal: AbortSignal): Promise<void> {
  using lock = tryPackLock(store);
  if (!lock) return;
  const before = await contentsOf(store);
  await replaceWith(store, await writePack(store, await allObjects(store, signal), signal), before);
}
