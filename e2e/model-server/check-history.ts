import type { SeenMessage } from './types.ts';
import { demand } from './wire.ts';

/** Throws on a history that a real service refuses. It also sets each tool result's `name` from its call. */
export function checkHistory(messages: SeenMessage[]): void {
  demand(messages[0]?.role === 'user', 'The first message must be from the user.');
  demand(messages.at(-1)?.role !== 'assistant', 'The conversation must end with a user message or a tool result.');
  const used = new Set<string>();
  const unanswered = new Map<string, string>();
  const demandAnswered = () =>
    demand(unanswered.size === 0, `Tool calls have no result after them: ${[...unanswered.keys()].join(', ')}.`);

  for (const [index, message] of messages.entries()) {
    if (message.role === 'tool') {
      const id = message.callId ?? '';
      demand(unanswered.has(id), `messages.${index}: the result for "${id}" answers no call in the message before.`);
      message.name = unanswered.get(id);
      unanswered.delete(id);
      continue;
    }
    demandAnswered();
    demand(message.text.trim() || message.calls?.length, `messages.${index}: content must not be empty.`);
    for (const { id, name } of message.calls ?? []) {
      demand(id && name, `messages.${index}: a tool call needs an id and a name.`);
      demand(!used.has(id), `messages.${index}: tool call ids must be unique, and "${id}" is repeated.`);
      used.add(id);
      unanswered.set(id, name);
    }
  }
  demandAnswered();
}
