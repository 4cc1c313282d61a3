import type { CodeViewItem, DiffLineAnnotation } from '@pierre/diffs';
import type { LinePlace, ShownFile } from '../shown';
import type { Loaded } from './bodies';
import { hasTop } from './file-top';
import { hunkStarts, LIBRARY_SIDE, linesOf } from './lines';
import { isLink } from './remarks';

/** What is drawn under a line: a comment, a hunk's checkbox, or with neither the top of the file. */
export interface Note {
  commentId?: string;
  hunk?: number;
}
export type Item = CodeViewItem<Note>;

interface FileState {
  file: ShownFile;
  loaded: Loaded | undefined;
  isFolded: boolean;
  isSelectable: boolean;
  places: readonly LinePlace[];
}

/** Whether a file's hunks are git's own, and so can land one by one. */
export function hasSelectableHunks(file: ShownFile, loaded: Loaded | undefined): boolean {
  const isPlain = loaded?.body?.kind === 'text' && !loaded.body.isTranscoded && !file.oldPath && !isLink(file);
  return isPlain && (loaded?.diff?.hunks.length ?? 0) > 1;
}

function itemOf({ file, loaded, isFolded, isSelectable, places }: FileState): Item {
  const tops: Note[] = loaded && hasTop(file, loaded) ? [{}] : [];
  const common = { id: file.id, collapsed: isFolded || !loaded };
  const diff = loaded?.diff;
  if (!diff) {
    const notes = [...tops, ...places.map(({ id }): Note => ({ commentId: id }))];
    const annotations = notes.map((metadata) => ({ lineNumber: 0, metadata }));
    return { ...common, type: 'file', file: { name: file.path, contents: '', lang: 'text' }, annotations };
  }
  const top = { side: LIBRARY_SIDE[file.to ? 'new' : 'old'], lineNumber: 0 };
  const starts = isSelectable && hasSelectableHunks(file, loaded) ? hunkStarts(linesOf(diff)) : [];
  const annotations: DiffLineAnnotation<Note>[] = [
    ...tops.map((metadata) => ({ ...top, metadata })),
    ...starts.map(({ side, line, hunk }) => ({
      side: LIBRARY_SIDE[side],
      lineNumber: line,
      metadata: { hunk },
    })),
    // Until the rest of the file has been fetched, a comment outside the hunks goes to the top.
    ...places.map(({ id, side, line }) => ({
      ...(line > 0 && (!diff.isPartial || linesOf(diff).some((drawn) => drawn[side] === line))
        ? { side: LIBRARY_SIDE[side], lineNumber: line }
        : top),
      metadata: { commentId: id },
    })),
  ];
  return { ...common, type: 'diff', fileDiff: diff, annotations };
}

/** Returns a function that makes a file's item. The diff library draws an item again only when its version changes. */
export function itemMaker(): (state: FileState) => Item {
  const made = new Map<string, { loaded: Loaded | undefined; rest: string; item: Item }>();
  let version = 0;
  return (state) => {
    const { file, loaded, isFolded, isSelectable, places } = state;
    const rest = `${file.key} ${isFolded} ${isSelectable} ${places.length > 0 && JSON.stringify(places)}`;
    const old = made.get(file.id);
    if (old && old.loaded === loaded && old.rest === rest) return old.item;
    // While a file's new diff is on its way the old one stays, so that the reader's place is kept.
    if (old && !loaded) return old.item;
    const item = { ...itemOf(state), version: ++version };
    made.set(file.id, { loaded, rest, item });
    return item;
  };
}
