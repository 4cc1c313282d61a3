import { createStore, del, entries, set } from 'idb-keyval';
import type { Strategy } from '../../src-shared/log/events';
import { messageOf } from '../../src-shared/problem';
import { showProblem } from '../app/toast-store';
import type { DraftFile } from './read-attachment';

export interface Draft {
  text: string;
  strategy: Strategy;
  /** The members of a council. When the list is empty, the main agent chooses them. */
  members: string[];
  files: DraftFile[];
}

type Words = Omit<Draft, 'files'> & { at: number };

// A draft's words go to two stores, and the later copy wins. IndexedDB reaches the disk quickly, so it survives a
// crash, but a quit can come first. `localStorage` is written out at a quit, but otherwise only after many seconds.
const words = createStore('draft-words', 'words');
const PREFIX = 'draft:';
/** The files are stored apart from the words, so that a key press does not write them again. */
const files = createStore('draft-files', 'files');

export async function readDrafts(): Promise<[string, Draft][]> {
  const mirrored = Object.entries<string>(localStorage)
    .filter(([key]) => key.startsWith(PREFIX))
    .map(([key, json]): [string, Words] => [key.slice(PREFIX.length), JSON.parse(json) as Words]);
  const [written, attached] = await Promise.all([
    entries<string, Words>(words),
    entries<string, Draft['files']>(files),
  ]);
  const latest = new Map([...mirrored, ...written].toSorted(([, a], [, b]) => a.at - b.at));
  const filesOf = new Map(attached);
  return [...latest].map(([id, { at: _at, ...draft }]) => [id, { ...draft, files: filesOf.get(id) ?? [] }]);
}

/** An empty draft is written too, so that an older copy cannot bring back a message that was sent. */
export function writeDraft(id: string, { files: attached, ...rest }: Draft, filesChanged: boolean): void {
  const written: Words = { ...rest, at: Date.now() };
  set(id, written, words).catch(reportUnsaved);
  if (filesChanged) (attached.length ? set(id, attached, files) : del(id, files)).catch(reportUnsaved);
  try {
    localStorage.setItem(PREFIX + id, JSON.stringify(written));
  } catch {
    // `localStorage` holds only a few megabytes. IndexedDB still has a text that does not fit.
    localStorage.removeItem(PREFIX + id);
  }
}

export function eraseDraft(id: string): void {
  localStorage.removeItem(PREFIX + id);
  Promise.all([del(id, words), del(id, files)]).catch(reportUnsaved);
}

export function reportUnsaved(error: unknown): void {
  showProblem({ message: `Drafts will not outlast a restart (${messageOf(error)}). Check that the disk has room.` });
}
