import { readFileSync } from 'node:fs';
import { decodeText } from '../common/decode-text';

export type Json = Record<string, unknown>;

/** Reads a JSON object in any encoding that an editor may have saved it in. */
export function readJsonObject(path: string): Json {
  const text = decodeText(readFileSync(path));
  const value: unknown = JSON.parse(text.trim() || '{}');
  if (!isObject(value)) throw new Error('it must hold one JSON object');
  return value;
}

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
