import { create } from 'zustand';
import type { Attachment } from '../../src-shared/attachments';
import { here } from '../app/app-store';
import type { Place } from './places';

type Subject = { place: Place } | { attachment: Attachment };

export const usePreview = create<{ shown: (Subject & { conversationId: string }) | null }>(() => ({ shown: null }));

export function showPreview(subject: Subject): void {
  usePreview.setState({ shown: { ...subject, ...here() } });
}

export function closePreview(): void {
  usePreview.setState({ shown: null });
}
