import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { EventOf, LogEvent } from '../../src-shared/log/events';
import { useTranscript } from '../conversation/conversation-store';

export interface Wording {
  title: string;
  body: string;
}

/** Holds what the user has typed for each conversation's pull request, until that has been opened. */
export const useWordings = create(persist<Record<string, Wording | undefined>>(() => ({}), { name: 'pull-requests' }));

export function useLatest<Type extends LogEvent['type']>(type: Type): EventOf<Type> | undefined {
  return useTranscript(({ shipping }) => shipping.findLast((event): event is EventOf<Type> => event.type === type));
}
