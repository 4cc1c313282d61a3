import { randomUUID } from 'node:crypto';
import { anyImages, readImage } from './images.ts';
import type { Format, Json, SeenMessage } from './types.ts';
import { bearer, demand, halves, partsOf, pieces, sign, textOf } from './wire.ts';

const STOP_REASONS: Record<string, string> = { stop: 'end_turn', length: 'max_tokens', tool_calls: 'tool_use' };
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const imagesIn = (content: Json) =>
  anyImages(partsOf(content, 'image').map(({ source }) => readImage(source.media_type, source.data)));

function readMessage({ role, content }: Json, model: string): SeenMessage[] {
  const blocks: Json[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const ofType = (type: string) => blocks.filter((block) => block.type === type);
  demand(blocks.length > 0, 'All messages must have non-empty content.');
  for (const { text } of ofType('text')) demand(text.trim(), 'Text content blocks must contain non-whitespace text.');
  for (const { thinking, signature } of ofType('thinking')) {
    demand(signature === sign(model, thinking), 'Invalid `signature` in `thinking` block.');
  }
  if (role === 'assistant') {
    const calls = ofType('tool_use').map(({ id, name, input }) => ({ id, name, args: input }));
    for (const { id } of calls) demand(/^[\w-]+$/.test(id), `tool_use.id "${id}" should match ^[a-zA-Z0-9_-]+$.`);
    return [{ role, text: textOf(blocks), ...(calls.length > 0 && { calls }) }];
  }
  const lastText = ofType('text').at(-1);
  return blocks
    .filter(({ type }) => type !== 'image')
    .map((block) => {
      if (block.type !== 'tool_result') return { role, text: block.text, ...(block === lastText && imagesIn(blocks)) };
      demand(!block.is_error || textOf(block.content), 'A tool_result cannot be empty if `is_error` is true.');
      demand(
        !block.is_error || !imagesIn(block.content).images,
        'All content must be type `text` if `is_error` is true.',
      );
      return { role: 'tool', text: textOf(block.content), callId: block.tool_use_id, ...imagesIn(block.content) };
    });
}

const error = (status: number, message: string) => ({
  type: 'error',
  error: { type: ERROR_TYPES[status] ?? 'api_error', message },
});

export const anthropic: Format = {
  name: 'anthropic',
  path: /\/v1\/messages$/,
  // OpenRouter serves this format too, but takes the key as a bearer token.
  key: (headers) => headers['x-api-key'] ?? bearer(headers),

  read(body, model) {
    demand(body.max_tokens > 0, 'max_tokens: Field required.');
    const messages: Json[] = body.messages;
    return {
      system: [body.system, ...messages.filter(({ role }) => role === 'system').map(({ content }) => content)]
        .map(textOf)
        .join(''),
      tools: (body.tools ?? []).map((tool: Json) => tool.name),
      messages: messages.filter(({ role }) => role !== 'system').flatMap((message) => readMessage(message, model)),
    };
  },

  events({ model, text, thinking, calls, usage, finish }) {
    let count = 0;
    const block = (content_block: object, deltas: object[]) => {
      const index = count++;
      return [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    };
    const thought = thinking
      ? block({ type: 'thinking', thinking: '', signature: '' }, [
          ...pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
          { type: 'signature_delta', signature: sign(model, thinking) },
        ])
      : [];
    const said = text
      ? block(
          { type: 'text', text: '' },
          pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
        )
      : [];
    const callEvents = calls.flatMap(({ id, name, json }) =>
      block(
        { type: 'tool_use', id, name, input: {} },
        halves(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ),
    );
    const { input, output, cached } = usage ?? { input: 0, output: 0, cached: 0 };
    const message = {
      // A client may take replies with the same id for parts of one message.
      id: `msg_${randomUUID()}`,
      type: 'message',
      role: 'assistant',
      model,
      content: [],
      usage: { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: Math.min(1, output) },
    };
    const stop_reason = STOP_REASONS[finish] ?? finish;
    return {
      text: [{ type: 'message_start', message }, { type: 'ping' }, ...thought, ...said],
      calls: callEvents.slice(0, 2),
      rest: [
        ...callEvents.slice(2),
        { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: output } },
        { type: 'message_stop' },
      ],
    };
  },

  error,
  errorEvent: (message) => error(529, message),
  tooLong: (tokens, limit) => `prompt is too long: ${tokens} tokens > ${limit} maximum`,
  models: (ids) => ({ data: ids.map((id) => ({ type: 'model', id, display_name: id })), has_more: false }),
};
