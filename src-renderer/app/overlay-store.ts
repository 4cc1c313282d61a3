import { create } from 'zustand';
import type { ConversationEntry } from '../../src-shared/conversations';
import type { Undoing } from '../../src-shared/log/record';

type Overlay =
  | { kind: 'palette' | 'archived' }
  | { kind: 'rename' | 'delete' | 'archive' | 'bring'; entry: ConversationEntry }
  | { kind: 'commit' | 'pull-request'; conversationId: string }
  | { kind: 'undo'; conversationId: string; undoing: Undoing };

export const useOverlay = create<{ overlay: Overlay | null }>(() => ({ overlay: null }));

export function showOverlay(overlay: Overlay): void {
  useOverlay.setState({ overlay });
}

export function closeOverlay(): void {
  useOverlay.setState({ overlay: null });
}
