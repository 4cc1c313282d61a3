import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Json } from './types.ts';

/** Splits a text as a model streams it: a few characters at a time, and a long one in at most 400 pieces. */
export function pieces(text: string): string[] {
  const size = Math.max(12, Math.ceil(text.length / 400));
  return text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
}

export function halves(json: string): [string, string] {
  const middle = Math.floor(json.length / 2);
  return [json.slice(0, middle), json.slice(middle)];
}

/** Signs a piece of reasoning for the model that made it. A signature stays valid across servers. */
export function sign(model: string, text: string): string {
  return createHash('sha256').update(`${model}\n${text}`).digest('base64');
}

export function textOf(content: Json): string {
  return typeof content === 'string' ? content : (content ?? []).map((part: Json) => part.text ?? '').join('');
}

export function partsOf(content: Json, type: string): Json[] {
  return Array.isArray(content) ? content.filter((part) => part.type === type) : [];
}

export function bearer(headers: IncomingHttpHeaders): string | undefined {
  return headers.authorization?.replace(/^Bearer /, '');
}

export function demand(condition: unknown, refusal: string): void {
  if (!condition) throw new Error(refusal);
}
