import { pacedEach } from '../../common/pacing';
import { noteFolder, noteParents } from '../apply/folders';
import { fileBits, isUsual, noteFile, usualBits } from '../apply/permissions';
import { childrenOf } from '../files';
import { indexEntries, type IndexEntries } from '../git/index-entries';
import { onDisk, parentsOf, statOf, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import { notesOf, type Notes } from './notes';

/** The times in an index are whole seconds, and some drives keep only every other second. */
const CLOCK_SLACK_MS = 3000;
/** How many folders that hold no file of the project's are looked into at one time. */
const MOST_SEARCHED = 2000;

interface Index {
  files: IndexEntries;
  folders: Set<GitPath>;
}

async function withFolders(files: IndexEntries): Promise<Index> {
  const folders = new Set<GitPath>();
  await pacedEach(files.keys(), (path) => {
    if (!folders.has(path.slice(0, path.lastIndexOf('/')))) for (const folder of parentsOf(path)) folders.add(folder);
  });
  return { files, folders };
}

/** Notes the permissions of the files that have changed in any way `since` that time. */
async function lookAtFiles(notes: Notes, root: string, index: Index, since: number, before?: Index): Promise<void> {
  await pacedEach(index.files, ([path, entry]) => {
    if (entry.changedAt < since) return;
    const bits = fileBits(statOf(onDisk(root, path)));
    if (bits === undefined) return;
    // A file that has no note yet had the usual permissions when it was last seen.
    const seen = !isUsual(bits, entry.mode) && !notes.get(path).history && before?.files.get(path);
    // Otherwise a later `chmod` would pass for part of a landing, and its undo would make the file readable again.
    const last = seen && (notes.written.get(path) ?? seen);
    noteFile(notes, path, [...(last ? [{ ...last, bits: usualBits(last.mode) }] : []), { ...entry, bits }]);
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
  const visit = (folder: GitPath): void => {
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
  };
  // The loop also visits what is added to the set on the way.
  await pacedEach(known, visit);
  noteGone(notes, gone, index, before);
}

/** Returns the function that notes, after each snapshot, the unusual permissions and empty folders that its tree lacks. */
export function noteTaker(store: Store, layout: Layout): (begunAt: number, files: IndexEntries) => Promise<void> {
  let last: { index: Index; begunAt: number } | undefined;
  return async (begunAt, files) => {
    const index = last?.index.files === files ? last.index : await withFolders(files);
    const since = last ? last.begunAt - CLOCK_SLACK_MS : 0;
    const notes = notesOf(store, layout);
    await lookAtFiles(notes, layout.root, index, since, last?.index);
    notes.written.clear();
    await lookAtFolders(notes, layout.root, index, since, last?.index);
    await notes.save();
    last = { index, begunAt };
  };
}

/** Notes the permissions and the parent folders of a few paths. The index holds those of the paths that are files. */
export async function notePaths(
  store: Store,
  layout: Layout,
  indexFile: string,
  paths: readonly GitPath[],
): Promise<void> {
  const notes = notesOf(store, layout);
  await lookAtFiles(notes, layout.root, await withFolders(await indexEntries(store, indexFile)), 0);
  await noteParents(notes, layout.root, paths);
  await notes.save();
}
