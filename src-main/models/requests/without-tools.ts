import { imagesOf, type Message } from '../../../src-shared/log/messages';
import type { StepRequest } from '../models';

const NOTE =
  'You have no tools in this conversation, whatever is said above. You cannot read or change files, run commands or delegate. Answer from what you are told, and say so when a request needs more than that.';

function asText(message: Message): Message {
  if (message.role === 'user') return message;
  if (message.role === 'tool') {
    return { role: 'user', text: `[Result of ${message.name}]\n${message.text}`, images: [...imagesOf(message)] };
  }
  const { native: _native, ...reply } = message.reply;
  const calls = reply.toolCalls.map(({ name, args }) => `[Called ${name} with ${JSON.stringify(args)}]`);
  return { role: 'assistant', reply: { ...reply, text: [reply.text, ...calls].join('\n').trim(), toolCalls: [] } };
}

/** Rewrites a request for a model that takes no tools. Calls that another model made earlier become plain text. */
export function withoutTools(request: StepRequest): StepRequest {
  if (request.tools.length === 0) return request;
  const history: Message[] = [];
  for (const message of request.history.map(asText)) {
    const last = history.at(-1);
    // The chat templates of such models often refuse two user messages in a row.
    if (last?.role === 'user' && message.role === 'user') {
      const images = [...imagesOf(last), ...imagesOf(message)];
      history[history.length - 1] = { role: 'user', text: `${last.text}\n\n${message.text}`, images };
    } else history.push(message);
  }
  return { ...request, system: `${request.system}\n\n${NOTE}`, tools: [], history };
}
