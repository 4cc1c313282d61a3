import type { Journal } from '../orchestrator/conversation/journal';

export function tellMain(journal: Journal, what: string): void {
  journal.append({
    type: 'message',
    runId: null,
    origin: 'notice',
    text: `From the app: ${what}, so do not act on it yourself.`,
    topic: 'handed_over',
  });
}
