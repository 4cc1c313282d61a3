import { anyImages, readImageUrl } from './images.ts';
import type { Format, Json, SeenMessage } from './types.ts';
import { bearer, demand, halves, partsOf, pieces, textOf } from './wire.ts';

const isSystem = ({ role }: Json) => role === 'system' || role === 'developer';

function readMessage({ role, content, tool_calls, tool_call_id }: Json): SeenMessage {
  const text = textOf(content);
  const images = partsOf(content, 'image_url').map(({ image_url }) => readImageUrl(image_url.url));
  demand(role === 'user' || images.length === 0, "Image URLs are only allowed for messages with role 'user'.");
  if (role === 'tool') return { role, text, callId: tool_call_id };
  if (!tool_calls) return { role, text, ...anyImages(images) };
  const calls = tool_calls.map(({ id, function: call }: Json) => ({
    id,
    name: call.name,
    args: JSON.parse(call.arguments),
  }));
  return { role, text, calls };
}

/** OpenAI's chat completions, which OpenRouter and local servers speak too. */
export const chat: Format = {
  name: 'chat',
  path: /\/chat\/completions$/,
  key: bearer,

  read: (body) => ({
    system: body.messages
      .filter(isSystem)
      .map(({ content }: Json) => textOf(content))
      .join('\n'),
    tools: (body.tools ?? []).map((tool: Json) => tool.function.name),
    messages: body.messages.filter((message: Json) => !isSystem(message)).map(readMessage),
  }),

  events({ model, text, thinking, calls, usage, finish }) {
    const base = { id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 0, model };
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      ...base,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const callEvents = calls.flatMap(({ id, name, json }, index) => [
      chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...halves(json).map((half) => chunk({ tool_calls: [{ index, function: { arguments: half } }] })),
    ]);
    const counted = usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    };
    return {
      text: [
        chunk({ role: 'assistant', content: '' }),
        ...pieces(thinking).map((reasoning_content) => chunk({ reasoning_content })),
        ...pieces(text).map((content) => chunk({ content })),
      ],
      calls: callEvents.slice(0, 2),
      rest: [
        ...callEvents.slice(2),
        chunk({}, finish),
        ...(counted ? [{ ...base, choices: [], usage: counted }] : []),
        '[DONE]',
      ],
    };
  },

  error: (status, message) => ({
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: null },
  }),
  errorEvent: (message) => ({ error: { message, type: 'server_error' } }),
  tooLong: (tokens, limit) =>
    `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`,
  models: (ids) => ({ object: 'list', data: ids.map((id) => ({ id, object: 'model' })) }),
};
