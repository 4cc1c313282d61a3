import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import type { ShownLines } from '../../../src-shared/commands/comments';
import type { Comment } from '../../../src-shared/comments';
import type { Anchor } from '../../../src-shared/log/comments';
import { here, useApp } from '../../app/app-store';
import { lastingStorage } from '../../app/lasting-storage';
import type { LineRange, ShownChange } from '../screen/shown';

/** A comment that is being written or edited. It is kept here, because its box unmounts when it scrolls away. */
export interface Draft {
  conversationId: string;
  anchor: Anchor & { id: string };
  /** This is null when a saved comment is being edited. */
  on: ShownLines | null;
  text: string;
  /** This is undefined until the user chooses another agent than the author. */
  to?: string | null;
}

type Drafts = Record<string, Draft | undefined>;

export const useDrafts = create(
  persist<Drafts>(() => ({}), {
    name: 'comment-drafts',
    storage: createJSONStorage(() => lastingStorage),
    partialize: worthKeeping,
  }),
);

function worthKeeping(drafts: Drafts): Drafts {
  const { conversations } = useApp.getState();
  const kept = Object.entries(drafts).filter(
    ([, draft]) => draft?.text && conversations.some(({ id }) => id === draft.conversationId),
  );
  return Object.fromEntries(kept);
}

/** Names the box that is to take the focus. A box that only scrolls back into view must not take it. */
export const useFocusWanted = create<{ id: string | null }>(() => ({ id: null }));

function open(draft: Draft): void {
  useDrafts.setState({ [draft.anchor.id]: draft });
  useFocusWanted.setState({ id: draft.anchor.id });
}

export function draftsIn(drafts: Drafts, conversationId: string | null): Draft[] {
  return Object.values(drafts).flatMap((draft) => (draft?.conversationId === conversationId ? draft : []));
}

/** Opens a box for a comment under these lines, or for line 0 on the file. Any other box that is still empty closes. */
export function startComment({ file, side, start, end }: LineRange, change: ShownChange): void {
  const blob = (side === 'new' ? file.to : file.from)?.id;
  const { path, oldPath, work } = file;
  const lines = blob && start > 0 ? { side, blob, start, end } : null;
  const others = draftsIn(useDrafts.getState(), here().conversationId).filter(({ on }) => on !== null);
  const isHere = ({ anchor }: Draft): boolean =>
    anchor.changeId === change.id && anchor.path === path && JSON.stringify(anchor.lines) === JSON.stringify(lines);
  for (const other of others) if (!other.text && !isHere(other)) useDrafts.setState({ [other.anchor.id]: undefined });
  const anchor = { id: crypto.randomUUID(), changeId: change.id, path, lines };
  open(others.find(isHere) ?? { ...here(), anchor, on: { path, oldPath, lines, work }, text: '' });
}

export function startEdit({ id, changeId, path, lines, text, to }: Comment): void {
  open({ ...here(), anchor: { id, changeId, path, lines }, on: null, text, to });
}

export function updateDraft(id: string, changes: Partial<Pick<Draft, 'text' | 'to'>>): void {
  useDrafts.setState(({ [id]: draft }) => ({ [id]: draft && { ...draft, ...changes } }));
}

export function closeDraft(id: string): void {
  useDrafts.setState({ [id]: undefined });
}
