import { createStore, delMany, get, keys, set } from 'idb-keyval';
import { create } from 'zustand';
import { messageOf } from '../../../src-shared/problem';
import { here, useApp } from '../../app/app-store';
import { showProblem } from '../../app/toast-store';
import type { ShownFile } from './shown';

const saved = createStore('viewed-files', 'files');
const UNSAVED = 'viewed:';

/** The keys of the open conversation's viewed files. A file whose diff changes gets a new key, and so loses its mark. */
export const useViewed = create<{ viewed: ReadonlySet<string>; conversationId: string | null }>(() => ({
  viewed: new Set(),
  conversationId: null,
}));

function reportUnsaved(error: unknown): void {
  showProblem({
    message: `Viewed marks will not outlast a restart (${messageOf(error)}). Check that the disk has room.`,
  });
}

/** Reads the open conversation's marks, and drops those of conversations that have been deleted. */
export async function loadViewed(): Promise<void> {
  const { conversationId } = here();
  if (useViewed.getState().conversationId === conversationId) return;
  let viewed: string[] = [];
  try {
    const unsaved = localStorage.getItem(UNSAVED + conversationId);
    viewed = unsaved ? (JSON.parse(unsaved) as string[]) : ((await get<string[]>(conversationId, saved)) ?? []);
    const known = new Set(useApp.getState().conversations.map(({ id }) => id));
    const gone = (await keys<string>(saved)).filter((id) => !known.has(id));
    if (gone.length > 0) await delMany(gone, saved);
  } catch (error) {
    reportUnsaved(error);
  }
  useViewed.setState({ conversationId, viewed: new Set(viewed) });
}

export function markViewed(files: readonly ShownFile[], isViewed: boolean): void {
  const marks = new Set(files.map(({ key }) => key));
  const before = useViewed.getState().viewed;
  const viewed = isViewed ? before.union(marks) : before.difference(marks);
  useViewed.setState({ viewed });
  save(here().conversationId, viewed).catch(reportUnsaved);
}

/** A quit can come before IndexedDB has the marks, so until then they are also in `localStorage`, which is small. */
async function save(conversationId: string, viewed: ReadonlySet<string>): Promise<void> {
  const saving = set(conversationId, [...viewed], saved);
  localStorage.setItem(UNSAVED + conversationId, JSON.stringify([...viewed]));
  await saving;
  const latest = useViewed.getState();
  if (latest.viewed === viewed || latest.conversationId !== conversationId)
    localStorage.removeItem(UNSAVED + conversationId);
}
