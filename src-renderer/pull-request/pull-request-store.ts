import type { EventOf, LogEvent } from '../../src-shared/log/events';
import { savedByConversation } from '../app/saved-by-conversation';
import { useTranscript } from '../conversation/conversation-store';

export interface Wording {
  title: string;
  body: string;
  /** The latest draft as it came, and the commit that it describes. */
  drafted?: { title: string; body: string; commit: string };
}

/** Holds what the user has typed for each conversation's pull request, until that has been opened. */
export const useWordings = savedByConversation<Wording | undefined>('pull-requests');

export function useLatest<Type extends LogEvent['type']>(type: Type): EventOf<Type> | undefined {
  return useTranscript(({ shipping }) => shipping.findLast((event): event is EventOf<Type> => event.type === type));
}
