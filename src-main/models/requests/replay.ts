import type { AssistantMessage, JsonObject, Message as NativeMessage } from '@earendil-works/pi-ai';
import { type Image, imagesOf, type Message, type Reply } from '../../../src-shared/log/messages';

type Content = AssistantMessage['content'];

/** An id of this form is accepted by every provider. */
const PORTABLE_ID = /^[\w-]{1,40}$/;
const NO_COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function emptyMessage(): AssistantMessage {
  return {
    role: 'assistant',
    content: [],
    api: 'none',
    provider: 'none',
    model: 'none',
    usage: { ...NO_COST, totalTokens: 0, cost: { ...NO_COST, total: 0 } },
    stopReason: 'stop',
    timestamp: 0,
  };
}

export function textOf(content: Content): string {
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

/** Returns the library's own message, whose signatures are valid only for the same model and an unchanged reply. */
function nativeOf(reply: Reply, model: string): AssistantMessage | null {
  const native = reply.native as AssistantMessage | undefined;
  if (reply.model !== model || !Array.isArray(native?.content)) return null;
  const calls = native.content.flatMap((block) => (block.type === 'toolCall' ? [block.id] : []));
  const isUnchanged =
    textOf(native.content) === reply.text && calls.join() === reply.toolCalls.map(({ id }) => id).join();
  return isUnchanged && (reply.text.trim() || calls.length > 0) ? native : null;
}

function rebuild({ text, toolCalls }: Reply): AssistantMessage {
  const content: Content = toolCalls.map(({ id, name, args }) => ({
    type: 'toolCall',
    id,
    name,
    arguments: args as JsonObject,
  }));
  // Providers refuse an empty message, and some chat templates refuse two user messages in a row.
  if (text.trim() || content.length === 0) content.unshift({ type: 'text', text: text.trim() ? text : '(no reply)' });
  return { ...emptyMessage(), content };
}

/** A model may call a tool by any name, but providers check the names in a history. */
function portableName(name: string): string {
  return name.replaceAll(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}

function imageBlock(image: Image): Image & { type: 'image' } {
  return { type: 'image', ...image };
}

/**
 * Moves the images of a step's results to the last result. For Gemini 2 the library sends each result's images as a
 * message of their own, and Google refuses a step whose results are not all in one message.
 */
export function withImagesLast(history: readonly Message[]): Message[] {
  let carried: Image[] = [];
  return history.map((message, index) => {
    if (message.role !== 'tool') return message;
    const images = [...carried, ...imagesOf(message)];
    const isLast = history[index + 1]?.role !== 'tool';
    carried = isLast ? [] : images;
    return { ...message, images: isLast ? images : [] };
  });
}

/** Converts the history to a form that `model` accepts, whichever model wrote its replies and however they ended. */
export function replay(history: readonly Message[], model: string): NativeMessage[] {
  const used = new Set<string>();
  const renamed = new Map<string, string>();
  return history.map((message, position): NativeMessage => {
    if (message.role === 'user') {
      const text = message.text.trim() ? message.text : '(no text)';
      const images = imagesOf(message).map(imageBlock);
      return { role: 'user', content: images.length > 0 ? [...images, { type: 'text', text }] : text, timestamp: 0 };
    }
    if (message.role === 'tool') {
      return {
        role: 'toolResult',
        toolCallId: renamed.get(message.callId) ?? message.callId,
        toolName: portableName(message.name),
        content: [
          { type: 'text', text: message.text.trim() ? message.text : '(no output)' },
          ...imagesOf(message).map(imageBlock),
        ],
        // Anthropic refuses an image in a result that is marked as an error.
        isError: message.isError && imagesOf(message).length === 0,
        timestamp: 0,
      };
    }
    const native = nativeOf(message.reply, model);
    const source = native ?? rebuild(message.reply);
    const calls = message.reply.toolCalls.values();
    const content = source.content.map((block, index) => {
      if (block.type !== 'toolCall') return block;
      const canKeep = !used.has(block.id) && (native !== null || PORTABLE_ID.test(block.id));
      const id = canKeep ? block.id : `replayed_${position}_${index}`;
      used.add(id);
      renamed.set(block.id, id);
      // A call is replayed as Muster understood it, which may be tidier than the model wrote it.
      const taken = calls.next().value;
      return { ...block, id, name: portableName(taken?.name ?? block.name), arguments: taken?.args as JsonObject };
    });
    return { ...source, content };
  });
}
