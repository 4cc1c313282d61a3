import { stripVTControlCharacters } from 'node:util';
import { encodingOf } from '../common/decode-text';
import { DefinitionError } from './fault';

export const MAX_FILE_BYTES = 256 * 1024;

export function tooLarge(): DefinitionError {
  return new DefinitionError(null, `The file is over the limit of ${MAX_FILE_BYTES / 1024} KB. Shorten it.`);
}

export function encodingWarnings(bytes: Buffer): string[] {
  return encodingOf(bytes) === 'windows-1252'
    ? ['The file is not UTF-8, and was read as Windows-1252. If letters look wrong, save it as UTF-8.']
    : [];
}

/** Converts line ends to LF, and removes the marks that editors leave or that come with text from a terminal. */
export function normalize(text: string): string {
  const plain = stripVTControlCharacters(text)
    .replace(/^\uFEFF+/, '')
    .replaceAll(/\r\r\n|\r\n?/g, '\n');
  let end = plain.length;
  while (plain[end - 1] === '\0' || plain[end - 1] === '\x1a') end--;
  return plain.slice(0, end);
}
