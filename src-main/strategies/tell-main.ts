import type { Conversation } from '../orchestrator/conversation/conversation';

export function tellMain({ journal }: Conversation, what: string): void {
  journal.append({
    type: 'message',
    runId: null,
    origin: 'notice',
    text: `From the app: ${what}, so do not act on it yourself.`,
    topic: 'handed_over',
  });
}
