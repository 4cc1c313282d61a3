import { createStore, del, entries, set } from 'idb-keyval';
import type { Strategy } from '../../src-shared/log/events';
import { messageOf } from '../../src-shared/problem';
import { showProblem } from '../app/toast-store';
import type { DraftFile } from './read-attachment';

export interface Draft {
  text: string;
  strategy: Strategy;
  /** Of a council. With none, the main agent chooses. */
  members: string[];
  files: DraftFile[];
}

type Words = Omit<Draft, 'files'> & { at: number };

// Words go to two stores, and the later copy counts. IndexedDB is on disk within a moment, which serves in a crash,
// but a quit can overtake it. `localStorage` is written out at a quit, and otherwise only many seconds late.
const words = createStore('draft-words', 'words');
const PREFIX = 'draft:';
/** Apart from the words, so that a key press does not write the files again. */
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
    // It holds only a few megabytes, and the other store has the text.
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
