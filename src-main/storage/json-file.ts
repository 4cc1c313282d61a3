import { readFileSync } from 'node:fs';
import { decodeText, encodingOf } from '../common/decode-text';

export type Json = Record<string, unknown>;

/** Reads a JSON object that is saved in UTF-8, UTF-16 or UTF-32. */
export function readJsonObject(path: string): Json {
  const bytes = readFileSync(path);
  // The encoding would be a guess, and the next save would put wrongly read letters in the file for good.
  if (encodingOf(bytes) === 'windows-1252') throw new Error('it must be saved as UTF-8');
  const value: unknown = JSON.parse(decodeText(bytes).trim() || '{}');
  if (!isObject(value)) throw new Error('it must hold one JSON object');
  return value;
}

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
