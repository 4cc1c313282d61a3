import { readFileSync } from 'node:fs';
import { childrenOf, noteFolder, noteParents } from '../apply/folders';
import { fileBits, isUsual, noteFile, usualBits } from '../apply/permissions';
import type { Version } from '../git/differences';
import { forEachPaced } from '../pacing';
import { onDisk, parentsOf, stampOf, statOf, type GitPath, type Place } from '../paths';
import type { Store } from '../store/store';
import { notesOf, type Notes } from './notes';

/** Git keeps whole seconds, and some drives only every other one. */
const CLOCK_SLACK_MS = 3000;
/** How many folders that hold no file of the project's are looked into at one time. */
const MOST_SEARCHED = 2000;

interface Index {
  bytes: Buffer;
  /** Where each file's entry starts. */
  files: Map<GitPath, number>;
  folders: Set<GitPath>;
}

/** Reads an index of version 2, which the store's configuration asks for. Asking git would cost every snapshot a process. */
async function readIndex(file: string): Promise<Index> {
  const bytes = statOf(file) ? readFileSync(file) : Buffer.alloc(12);
  const index: Index = { bytes, files: new Map(), folders: new Set() };
  let start = 12;
  await forEachPaced(Array.from({ length: bytes.readUInt32BE(8) }), () => {
    const end = bytes.indexOf(0, start + 62);
    const path = bytes.toString('latin1', start + 62, end);
    index.files.set(path, start);
    if (!index.folders.has(path.slice(0, path.lastIndexOf('/'))))
      for (const folder of parentsOf(path)) index.folders.add(folder);
    start += (end - start + 8) & ~7;
  });
  return index;
}

function versionIn({ bytes }: Index, start: number): Version {
  return { mode: bytes.readUInt32BE(start + 24).toString(8), id: bytes.toString('hex', start + 40, start + 60) };
}

/** An entry starts with the time of its file's last change of any kind, so only files changed `since` are looked at. */
async function lookAtFiles(notes: Notes, root: string, index: Index, since: number, before?: Index): Promise<void> {
  await forEachPaced(index.files, ([path, start]) => {
    if (index.bytes.readUInt32BE(start) * 1000 < since) return;
    const bits = fileBits(statOf(onDisk(root, path)));
    if (bits === undefined) return;
    const now = { ...versionIn(index, start), bits };
    // A file that has no note yet had the usual permissions when it was last seen.
    const last = !isUsual(bits, now.mode) && !notes.get(path).history && before?.files.get(path);
    const earlier = before && last ? [versionIn(before, last)] : [];
    noteFile(notes, path, [...earlier.map((version) => ({ ...version, bits: usualBits(version.mode) })), now]);
  });
}

/** Ties each empty folder that has gone to the nearest file that went at the same time, if any did. */
function noteGone(notes: Notes, gone: readonly GitPath[], index: Index, before?: Index): void {
  const went = gone.length > 0 ? [...(before?.files.keys() ?? [])].filter((path) => !index.files.has(path)) : [];
  for (const folder of gone) {
    const { isEmpty, tie } = notes.get(folder);
    const tops = [folder, ...parentsOf(folder).reverse()];
    const replacing = tops.find((top) => index.files.has(top));
    const [nearest] = [...tops.map((top) => `${top}/`), ''].flatMap(
      (top) => went.find((path) => path.startsWith(top)) ?? [],
    );
    const path = isEmpty ? (replacing ?? nearest) : undefined;
    notes.update(folder, { isEmpty: undefined, tie: path ? { path, isWithFile: !replacing } : tie });
  }
}

async function lookAtFolders(notes: Notes, root: string, index: Index, since: number, before?: Index): Promise<void> {
  const noted = notes.all().filter(([, { isEmpty }]) => isEmpty !== undefined);
  const known = new Set(['', ...index.folders, ...(before?.folders ?? []), ...noted.map(([folder]) => folder)]);
  const most = known.size + MOST_SEARCHED;
  const gone: GitPath[] = [];
  // The loop also visits what is added to the set on the way.
  await forEachPaced(known, (folder) => {
    const stats = statOf(onDisk(root, folder));
    if (!stats?.isDirectory()) {
      if (notes.get(folder).isEmpty !== undefined) gone.push(folder);
      return;
    }
    const children = Number(stats.ctimeMs) >= since && childrenOf(root, folder);
    if (!children) return;
    if (folder) noteFolder(notes, folder, stats, children.length === 0);
    // A folder with files, none of them the project's, is ignored, and may be vast.
    if (folder && !index.folders.has(folder) && !children.every((child) => child.isDirectory())) return;
    for (const child of children) {
      if (child.isDirectory() && child.name !== '.git' && child.name !== 'node_modules' && known.size < most)
        known.add((folder && `${folder}/`) + child.name);
    }
  });
  noteGone(notes, gone, index, before);
}

/** Returns the function that notes, after each snapshot, the unusual permissions and empty folders that its tree lacks. */
export function noteTaker(store: Store, place: Place, indexFile: string): (begunAt: number) => Promise<void> {
  let last: { index: Index; stamp: string; begunAt: number } | undefined;
  return async (begunAt) => {
    const stamp = stampOf(statOf(indexFile));
    const index = last?.stamp === stamp ? last.index : await readIndex(indexFile);
    const since = last ? last.begunAt - CLOCK_SLACK_MS : 0;
    const notes = notesOf(store, place);
    await lookAtFiles(notes, place.root, index, since, last?.index);
    await lookAtFolders(notes, place.root, index, since, last?.index);
    await notes.save();
    last = { index, stamp, begunAt };
  };
}

/** The same for a few paths, of which the index has those that are files now. */
export async function notePaths(
  store: Store,
  place: Place,
  indexFile: string,
  paths: readonly GitPath[],
): Promise<void> {
  const notes = notesOf(store, place);
  await lookAtFiles(notes, place.root, await readIndex(indexFile), 0);
  await noteParents(notes, place.root, paths);
  await notes.save();
}
