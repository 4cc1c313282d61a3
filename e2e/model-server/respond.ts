import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import type { Format, FullAnswer, Json, ModelRequest, Reply } from './types.ts';

const IMAGE_TOKENS = 1500;
const tokensIn = (texts: string[]) => Math.ceil(texts.join('').length / 4);

export function inputTokens({ system, messages, images, body }: ModelRequest): number {
  const texts = messages.map(({ text, calls = [] }) => text + calls.map(({ args }) => JSON.stringify(args)).join(''));
  return tokensIn([system, ...texts, body.tools ? JSON.stringify(body.tools) : '']) + images.length * IMAGE_TOKENS;
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

function fillIn(request: ModelRequest, answer: FullAnswer): Reply {
  const { text = '', thinking = '' } = answer;
  const calls = (answer.calls ?? []).map(({ name, args, namespace }) => ({
    id: `call_${randomBytes(8).toString('hex')}`,
    name,
    namespace,
    json: typeof args === 'string' ? args : JSON.stringify(args),
  }));
  const counted = { input: inputTokens(request), output: tokensIn([text, thinking, ...calls.map(({ json }) => json)]) };
  return {
    model: request.model,
    text,
    thinking,
    calls,
    usage: answer.usage === null ? null : { cached: 0, ...(answer.usage ?? counted) },
    finish: answer.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'),
  };
}

function frame(event: Json): string {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}

export async function respond(response: ServerResponse, format: Format, request: ModelRequest, answer: FullAnswer) {
  const { status = 200, error, headers, raw } = answer;
  if (status !== 200)
    return sendJson(response, status, answer.body ?? format.error(status, error ?? `HTTP ${status}`), headers);

  const send = async (events: Iterable<unknown>) => {
    for (const event of events) {
      if (response.destroyed) return;
      response.write(frame(event));
      if (answer.chunkDelayMs) await delay(answer.chunkDelayMs);
    }
  };
  const { text, calls, rest } = raw ? { text: raw, calls: [], rest: [] } : format.events(fillIn(request, answer));
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers }).flushHeaders();
  await send(text);
  if (answer.hold) await Promise.race([answer.hold, request.closed]);
  await send(calls);
  if (answer.cut) return response.socket?.destroySoon();
  await send(error === undefined ? rest : [format.errorEvent(error)]);
  response.end();
}
