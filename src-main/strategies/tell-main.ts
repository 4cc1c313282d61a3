import { HANDED_OVER } from '../loop/history';
import type { Conversation } from '../orchestrator/conversation/conversation';

export function tellMain({ journal }: Conversation, what: string): void {
  journal.append({
    type: 'message',
    runId: null,
    origin: 'notice',
    text: `From the app: ${what}, ${HANDED_OVER}`,
  });
}
