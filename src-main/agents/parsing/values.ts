import { DefinitionError } from '../fault';
import type { Entry } from './header';

export function wrong(entry: Entry, expected: string): DefinitionError {
  return new DefinitionError(entry.line, `${entry.key} must be ${expected}.`);
}

export function isNull(value: unknown): boolean {
  return value === 'null' || value === '~';
}

export function isBlank(value: unknown): boolean {
  return value === null || value === '' || isNull(value);
}

/** Removes curly quotes around a value. Word processors put them in, and YAML takes them for part of the value. */
export function unquote(text: string): string {
  return text
    .replaceAll('\u00A0', ' ')
    .trim()
    .replace(/^[“‘„]([^“”]*)[”’“]$/, '$1');
}

export function textOf(entry: Entry | undefined): string | null {
  if (!entry || isBlank(entry.value)) return null;
  if (typeof entry.value !== 'string') throw wrong(entry, 'text. Put it in quotes');
  return unquote(entry.value) || null;
}

export function flagOf(entry: Entry | undefined): boolean {
  if (!entry || isBlank(entry.value)) return false;
  const word = typeof entry.value === 'string' ? unquote(entry.value) : '';
  if (/^(true|yes|on|1)$/i.test(word)) return true;
  if (/^(false|no|off|0)$/i.test(word)) return false;
  throw wrong(entry, 'true or false');
}

export function mapOf(value: unknown): Map<unknown, unknown> | null {
  return value instanceof Map ? value : null;
}

/** Returns the entries of a field that is a map, or else null. Each entry has the field's own line. */
export function entriesOf(entry: Entry): Entry[] | null {
  const map = mapOf(entry.value);
  return map && [...map].map(([key, value]) => ({ key: typeof key === 'string' ? key : '?', value, line: entry.line }));
}

/** Reads a value that is one text or a list of texts. */
export function textsOf(entry: Entry, value: unknown = entry.value): string[] {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  return items
    .filter((item) => item !== undefined && !isBlank(item))
    .map((item) => {
      if (typeof item !== 'string') throw wrong(entry, 'a name or a list of names');
      return item;
    });
}
