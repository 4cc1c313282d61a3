import { z } from 'zod';
import { plural } from '../text';

export const usageSchema = z.object({
  /** All the tokens that the model read, cached or not. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** The part of the input that the provider read from its cache, where there was any. */
  cachedTokens: z.number().optional(),
  /** The cost is null when the model's price is unknown. */
  costUsd: z.number().nullable(),
});
export type Usage = z.infer<typeof usageSchema>;

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: null };

export function tokensOf(usage: Usage): number {
  return usage.inputTokens + usage.outputTokens;
}

/** One unknown price makes the sum's cost unknown. */
export function addUsage(a: Usage, b: Usage): Usage {
  if (tokensOf(a) === 0 && a.costUsd === null) return b;
  if (tokensOf(b) === 0 && b.costUsd === null) return a;
  const cachedTokens = (a.cachedTokens ?? 0) + (b.cachedTokens ?? 0);
  return {
    ...(cachedTokens > 0 && { cachedTokens }),
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}

const toolCallSchema = z.object({
  /** The id is unique within the reply. Providers may repeat it in a later reply. */
  id: z.string(),
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  /** Why the arguments could not be read. Such a call is answered with an error and never run. */
  argsError: z.string().optional(),
});
export type ToolCall = z.infer<typeof toolCallSchema>;

export const replySchema = z.object({
  text: z.string(),
  thinking: z.string(),
  /** The list is empty when the reply was cut short by an abort or an error. */
  toolCalls: z.array(toolCallSchema),
  stop: z.enum(['end', 'length', 'aborted', 'error']),
  /** The model as PROVIDER/ID. */
  model: z.string(),
  usage: usageSchema,
  /** The model library's own message, signatures included, kept for replay. It never leaves the engine. */
  native: z.unknown().optional(),
});
export type Reply = z.infer<typeof replySchema>;

/** `data` is base64. */
export interface Image {
  mimeType: string;
  data: string;
}

/** A run's history, as a model is given it. */
export type Message =
  | { role: 'user'; text: string; images?: Image[] }
  | { role: 'assistant'; reply: Reply }
  | { role: 'tool'; callId: string; name: string; text: string; isError: boolean; images?: Image[] };

/** Providers count about this many tokens for an image, once they have scaled it down. */
export const IMAGE_TOKENS = 1500;

export function imagesOf(message: Message): Image[] {
  return message.role === 'assistant' ? [] : (message.images ?? []);
}

/** Puts a note in place of the images that must go. `why` ends the note's sentence. */
export function withoutImages(message: Message, mustGo: (image: Image) => boolean, why: string): Message {
  const images = imagesOf(message).filter((image) => !mustGo(image));
  const gone = imagesOf(message).length - images.length;
  if (gone === 0 || message.role === 'assistant') return message;
  return { ...message, images, text: `${message.text}\n\n[${plural(gone, 'image')} attached, ${why}.]`.trim() };
}
