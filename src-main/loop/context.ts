import { IMAGE_TOKENS, imagesOf, type Message, withoutImages } from '../../src-shared/log/messages';
import { cutMiddle } from '../../src-shared/text';
import { FEWEST_CHARS_PER_TOKEN, USUAL_CHARS_PER_TOKEN } from '../../src-shared/tokens';
import { jsonSize } from '../common/json-size';
import type { Setup } from './run';

const MAX_REPLY_TOKENS = 16_000;
const IMAGE_SIZE = IMAGE_TOKENS * FEWEST_CHARS_PER_TOKEN;
/** When a history does not fit, its images may keep this share of the room. */
const IMAGE_SHARE = 0.6;
const SPARED_SHARE = 0.8;
const MESSAGE_OVERHEAD = 40;
const SHORTEST_CUT = 200;
const LEAST_ROOM = 2000;
const MAX_REPORTS = 150_000;

/** Returns the bytes that a request has left for its history, after the prompt, the tools and the reply. */
export function roomFor(setup: Pick<Setup, 'system' | 'tools'>, contextWindow: number): number {
  const input = contextWindow - Math.min(contextWindow / 5, MAX_REPLY_TOKENS);
  return Math.max(LEAST_ROOM, Math.floor(input * FEWEST_CHARS_PER_TOKEN) - fixedSize(setup));
}

export function fixedSize({ system, tools }: Pick<Setup, 'system' | 'tools'>): number {
  return Buffer.byteLength(system) + jsonSize(tools);
}

export function estimateTokens(setup: Setup, messages: readonly Message[]): number {
  const images = messages.flatMap(imagesOf).length;
  const text = fixedSize(setup) + sizeOf(messages) - images * IMAGE_SIZE;
  return Math.ceil(text / USUAL_CHARS_PER_TOKEN) + images * IMAGE_TOKENS;
}

export function textOf(message: Message): string {
  if (message.role !== 'assistant') return message.text;
  const calls = message.reply.toolCalls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`);
  return [message.reply.text, ...calls].join('\n');
}

export function sizeOf(messages: readonly Message[]): number {
  return messages.reduce(
    (sum, message) =>
      sum + Buffer.byteLength(textOf(message)) + MESSAGE_OVERHEAD + imagesOf(message).length * IMAGE_SIZE,
    0,
  );
}

/**
 * Leaves out the oldest images and cuts the longest texts, for this request only, until the history fits. The messages at
 * the `spared` positions are cut only if they alone take most of the room.
 */
export function fit(messages: readonly Message[], room: number, spared: readonly number[] = []): readonly Message[] {
  if (sizeOf(messages) <= room) return messages;
  const kept = new Set(messages.flatMap(imagesOf).slice(-Math.max(1, Math.floor((room * IMAGE_SHARE) / IMAGE_SIZE))));
  const lighter = messages.map((message) =>
    withoutImages(message, (image) => !kept.has(image), 'for which the context has no room'),
  );
  const canSpare = sizeOf(lighter.filter((_message, index) => spared.includes(index))) <= room * SPARED_SHARE;
  let fitted = lighter;
  for (let limit = room; sizeOf(fitted) > room && limit >= SHORTEST_CUT; limit = Math.floor(limit * 0.7)) {
    fitted = lighter.map((message, index) => (canSpare && spared.includes(index) ? message : cut(message, limit)));
  }
  return fitted;
}

function cut(message: Message, limit: number): Message {
  const shorten = (text: string): string => cutMiddle(text, limit, 'it did not fit the context');
  if (textOf(message).length <= limit) return message;
  if (message.role !== 'assistant') return { ...message, text: shorten(message.text) };
  const { native: _native, ...reply } = message.reply;
  const toolCalls = reply.toolCalls.map((call) => {
    const args = JSON.stringify(call.args);
    return args.length <= limit ? call : { ...call, args: { cut: shorten(args) } };
  });
  return { role: 'assistant', reply: { ...reply, text: shorten(reply.text), toolCalls } };
}

/** Returns how many characters one delivery of reports may take. */
export function reportRoom(setup: Setup, contextWindow: number): number {
  return Math.min(MAX_REPORTS, Math.floor(roomFor(setup, contextWindow) / 2));
}
