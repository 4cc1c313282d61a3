import { z } from 'zod';
import { oneLine } from '../../../src-shared/text';
import { parseJson } from '../../common/parse-json';
import type { Provider } from '../providers/providers';
import type { Wire } from './wire';

const routedSchema = z.object({ raw: z.unknown().optional(), provider_name: z.string().nullish() }).catch({});
const errorSchema = z.object({ message: z.string(), metadata: routedSchema });
const plainSchema = z
  .union([
    z.object({ error: z.string() }).transform(({ error }) => error),
    z.object({ message: z.string() }).transform(({ message }) => message),
    z.object({ Message: z.string() }).transform(({ Message }) => Message),
    z.object({ detail: z.string() }).transform(({ detail }) => detail),
  ])
  .transform((message): z.infer<typeof errorSchema> => ({ message, metadata: {} }));
const nestedSchema = z.object({ error: errorSchema }).transform(({ error }) => error);
/** Google's OpenAI-compatible endpoint wraps its error in a list. */
const bodySchema = z.union([nestedSchema, plainSchema, z.tuple([nestedSchema]).transform(([error]) => error)]);

/** Google names the quota only after two sentences that are the same for every limit. */
const GOOGLE_QUOTA = /Quota exceeded for metric: (?:\S+\/)?(.+)/;
const GO_UNITS_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

function messageIn(body: string): string {
  const error = bodySchema.safeParse(parseJson(body)).data;
  if (!error) return body.trimStart().startsWith('<') ? '' : body;
  // OpenRouter says only "Provider returned error", and keeps the upstream provider's answer in the metadata.
  const { raw, provider_name: routedTo } = error.metadata;
  const cause = raw ? messageIn(typeof raw === 'string' ? raw : JSON.stringify(raw)) : '';
  if (cause) return `${routedTo ?? error.message}: ${cause}`;
  const quota = GOOGLE_QUOTA.exec(error.message)?.[1];
  return quota ? `Quota exceeded for ${quota}` : error.message;
}

/** Quotes the server's message briefly and in brackets. The key is left out, because some servers repeat it. */
export function quote(body: string, { key }: Provider): string {
  const text = messageIn(body);
  const said = oneLine(key ? text.replaceAll(key, '[key]') : text, 300).replace(/\.$/, '');
  return said && ` (${said})`;
}

/** Returns the wait in milliseconds that a refusal asks for, in a header or in its body. */
export function retryAfterOf({ head }: Wire, text: string): number | null {
  const exact = Number(head?.headers.get('retry-after-ms'));
  if (exact > 0) return exact;
  const value = head?.headers.get('retry-after') ?? /"(?:retryDelay|Retry-After)": ?"([\d.]+)s?"/.exec(text)?.[1];
  if (value) {
    const wait = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
    return Number.isNaN(wait) ? null : Math.max(0, wait);
  }
  const duration = /try again in ((?:[\d.]+(?:ms|h|m|s))+)\b/i.exec(text)?.[1];
  if (!duration) return null;
  const parts = [...duration.matchAll(/([\d.]+)(ms|h|m|s)/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (GO_UNITS_MS[unit] ?? 0), 0) || null;
}
