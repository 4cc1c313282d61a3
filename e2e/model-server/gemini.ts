import { anyImages, readImage } from './images.ts';
import type { Format, Json, SeenMessage } from './types.ts';
import { demand, pieces, sign, textOf } from './wire.ts';

const FINISH_REASONS: Record<string, string> = { stop: 'STOP', tool_calls: 'STOP', length: 'MAX_TOKENS' };
const STATUSES: Record<number, string> = { 400: 'INVALID_ARGUMENT', 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED' };
/** The signature that Google says to send with tool calls that another model made. */
const UNSIGNED = 'skip_thought_signature_validator';

const imagesIn = (parts: Json[] = []) =>
  anyImages(parts.flatMap(({ inlineData }) => (inlineData ? readImage(inlineData.mimeType, inlineData.data) : [])));

function readMessages(contents: Json[], model: string): SeenMessage[] {
  const messages: SeenMessage[] = [];
  // Call ids are optional in this format. Without them, results answer the calls in order.
  let waiting: string[] = [];
  for (const [turn, { role, parts }] of contents.entries()) {
    demand(parts?.length, 'contents.parts must not be empty.');
    if (role !== 'model') {
      const said = parts.filter((part: Json) => !part.inlineData);
      for (const [index, { text, functionResponse: result }] of said.entries()) {
        if (!result) messages.push({ role: 'user', text, ...(index === said.length - 1 && imagesIn(parts)) });
        else {
          demand(!result.parts || !/^gemini-[12]/.test(model), 'Multimodal function responses are not supported.');
          const callId = result.id ?? waiting.shift();
          messages.push({
            role: 'tool',
            text: result.response.output ?? result.response.error,
            callId,
            ...imagesIn(result.parts),
          });
        }
      }
      continue;
    }
    const calls: NonNullable<SeenMessage['calls']> = [];
    for (const { functionCall: call, thoughtSignature } of parts) {
      const valid = [undefined, UNSIGNED, sign(model, call?.name)];
      demand(valid.includes(thoughtSignature), 'Corrupted thought signature.');
      const needsOne = call && calls.length === 0 && /^gemini-[3-9]/.test(model);
      demand(thoughtSignature || !needsOne, 'Function call is missing a thought_signature.');
      if (call) calls.push({ id: call.id ?? `${turn}.${calls.length}`, name: call.name, args: call.args });
    }
    waiting = calls.map(({ id }) => id);
    const text = textOf(parts.filter((part: Json) => !part.thought));
    messages.push({ role: 'assistant', text, ...(calls.length > 0 && { calls }) });
  }
  return messages;
}

const error = (code: number, message: string) => ({ error: { code, message, status: STATUSES[code] ?? 'UNKNOWN' } });

export const gemini: Format = {
  name: 'gemini',
  path: /\/models\/(.+):streamGenerateContent$/,
  key: (headers) => headers['x-goog-api-key'],

  read: (body, model) => ({
    system: textOf(body.systemInstruction?.parts),
    tools: (body.tools ?? []).flatMap((tool: Json) => tool.functionDeclarations.map(({ name }: Json) => name)),
    messages: readMessages(body.contents, model),
  }),

  events({ model, text, thinking, calls, usage, finish }) {
    const chunk = (parts: object[], finishReason?: string) => ({
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
      modelVersion: model,
    });
    // Gemini sends each call whole and already parsed, and signs only the first call.
    const callParts = calls.map(({ name, json }, index) => ({
      functionCall: { name, args: parseOrKeep(json) },
      ...(index === 0 && { thoughtSignature: sign(model, name) }),
    }));
    const usageMetadata = usage && {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    };
    return {
      text: [
        ...pieces(thinking).map((piece) => chunk([{ text: piece, thought: true }])),
        ...pieces(text).map((piece) => chunk([{ text: piece }])),
      ],
      calls: [],
      rest: [{ ...chunk(callParts, FINISH_REASONS[finish] ?? finish), ...(usageMetadata && { usageMetadata }) }],
    };
  },

  error,
  errorEvent: (message) => error(503, message),
  tooLong: (tokens, limit) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`,
  models: (ids) => ({
    models: ids.map((id) => ({ name: `models/${id}`, supportedGenerationMethods: ['generateContent'] })),
  }),
};

function parseOrKeep(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
