import { create } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import { oneLine } from '../../src-shared/text';
import { onDeleted } from '../app/app-store';
import { type Draft, eraseDraft, readDrafts, reportUnsaved, writeDraft } from './draft-storage';

const EMPTY: Draft = { text: '', strategy: 'chat', members: [], files: [] };

/** Holds each conversation's unsent message, with its strategy, council members and files. */
const useDrafts = create<Record<string, Draft>>(() => ({}));

export function useDraft(conversationId: string): Draft {
  return useDrafts((drafts) => drafts[conversationId] ?? EMPTY);
}

export function draftOf(conversationId: string): Draft {
  return useDrafts.getState()[conversationId] ?? EMPTY;
}

function hasContent({ text, files }: Draft): boolean {
  return text.trim() !== '' || files.length > 0;
}

export function hasDraft(conversationId: string): boolean {
  return hasContent(draftOf(conversationId));
}

/** Returns the ids of the conversations that hold an unsent message. */
export function useDrafted(): string[] {
  return useDrafts(useShallow((drafts) => Object.keys(drafts).filter(hasDraft)));
}

/** Returns the start of a draft, which names a chat until its first message is sent. Null asks for none. */
export function useDraftTitle(conversationId: string | null): string {
  return useDrafts((drafts) => {
    const { text, files } = drafts[conversationId ?? ''] ?? EMPTY;
    return oneLine(text, 60) || (files[0]?.name ?? '');
  });
}

export function changeDraft(conversationId: string, changes: Partial<Draft>): void {
  const old = draftOf(conversationId);
  const draft = { ...old, ...changes };
  useDrafts.setState({ [conversationId]: draft });
  writeDraft(conversationId, draft, draft.files !== old.files);
}

/** Puts back a message that could not be sent, ahead of whatever was typed or attached since. */
export function restoreDraft(conversationId: string, text: string, extras: Omit<Draft, 'text'> = EMPTY): void {
  const since = draftOf(conversationId);
  changeDraft(conversationId, {
    text: [text, since.text].filter(Boolean).join('\n'),
    strategy: extras.strategy === 'chat' ? since.strategy : extras.strategy,
    files: [...extras.files, ...since.files],
  });
}

function removeDraft(conversationId: string): void {
  const { [conversationId]: _removed, ...others } = useDrafts.getState();
  useDrafts.setState(others, true);
  eraseDraft(conversationId);
}

/** Loads the saved drafts. From then on, a draft is dropped when its conversation is deleted. */
export async function loadDrafts(): Promise<void> {
  try {
    for (const [id, draft] of await readDrafts()) {
      if (id in useDrafts.getState()) restoreDraft(id, draft.text, draft);
      else useDrafts.setState({ [id]: draft });
    }
  } catch (error) {
    reportUnsaved(error);
  }
  onDeleted(removeDraft);
}
