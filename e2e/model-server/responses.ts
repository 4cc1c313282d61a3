import { chat } from './chat.ts';
import { anyImages, readImageUrl } from './images.ts';
import type { Format, Json, SeenMessage } from './types.ts';
import { demand, halves, partsOf, pieces, sign, textOf } from './wire.ts';

const imagesIn = (content: Json) =>
  anyImages(partsOf(content, 'input_image').map(({ image_url }) => readImageUrl(image_url)));

/** OpenAI's Responses API, in which one assistant message is a sequence of items. */
export const responses: Format = {
  ...chat,
  name: 'responses',
  path: /\/responses$/,

  read(body, model) {
    const system: string[] = body.instructions ? [body.instructions] : [];
    const messages: SeenMessage[] = [];
    const assistant = () => {
      if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '' });
      return messages.at(-1) as SeenMessage;
    };
    for (const item of body.input) {
      if (item.type === 'reasoning') {
        demand(item.encrypted_content === sign(model, textOf(item.summary)), 'The encrypted content is not valid.');
        assistant();
      } else if (item.type === 'function_call') {
        (assistant().calls ??= []).push({ id: item.call_id, name: item.name, args: JSON.parse(item.arguments) });
      } else if (item.type === 'function_call_output') {
        messages.push({ role: 'tool', text: textOf(item.output), callId: item.call_id, ...imagesIn(item.output) });
      } else if (item.role === 'assistant') assistant().text += textOf(item.content);
      else if (item.role === 'user')
        messages.push({ role: 'user', text: textOf(item.content), ...imagesIn(item.content) });
      else if (item.role) system.push(textOf(item.content));
    }
    return {
      system: system.join('\n'),
      tools: (body.tools ?? []).map((tool: Json) => tool.name ?? tool.type),
      messages,
    };
  },

  events({ model, text, thinking, calls, usage, finish }) {
    const output: object[] = [];
    const item = (empty: object, full: object, deltaType: string, deltas: string[]) => {
      const done = { ...empty, ...full, status: 'completed' };
      const output_index = output.push(done) - 1;
      return [
        { type: 'response.output_item.added', output_index, item: empty },
        ...deltas.map((delta) => ({ type: `response.${deltaType}.delta`, output_index, delta })),
        { type: 'response.output_item.done', output_index, item: done },
      ];
    };
    const thought = thinking
      ? item(
          { type: 'reasoning', id: `rs_${crypto.randomUUID()}`, summary: [] },
          { summary: [{ type: 'summary_text', text: thinking }], encrypted_content: sign(model, thinking) },
          'reasoning_summary_text',
          pieces(thinking),
        )
      : [];
    const said = text
      ? item(
          { type: 'message', id: `msg_${crypto.randomUUID()}`, role: 'assistant', content: [] },
          { content: [{ type: 'output_text', text, annotations: [] }] },
          'output_text',
          pieces(text),
        )
      : [];
    const callEvents = calls.flatMap(({ id, name, namespace, json }) =>
      item(
        { type: 'function_call', id: `fc_${id}`, call_id: id, name, namespace, arguments: '' },
        { arguments: json },
        'function_call_arguments',
        halves(json),
      ),
    );
    const status = finish === 'stop' || finish === 'tool_calls' ? 'completed' : 'incomplete';
    const response = {
      id: 'resp_1',
      model,
      status,
      output,
      incomplete_details: status === 'completed' ? null : { reason: finish.replace('length', 'max_output_tokens') },
      usage: usage && {
        input_tokens: usage.input,
        output_tokens: usage.output,
        total_tokens: usage.input + usage.output,
        input_tokens_details: { cached_tokens: usage.cached },
      },
    };
    return {
      text: [{ type: 'response.created', response: { id: 'resp_1', status: 'in_progress' } }, ...thought, ...said],
      calls: callEvents.slice(0, 2),
      rest: [...callEvents.slice(2), { type: `response.${status}`, response }],
    };
  },

  errorEvent: (message) => ({
    type: 'response.failed',
    response: { id: 'resp_1', status: 'failed', error: { code: 'server_error', message } },
  }),
  tooLong: () => 'Your input exceeds the context window of this model.',
};
