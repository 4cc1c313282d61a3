import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';

/** The first four bytes of the wide encodings, in hex: a byte order mark, or the zeros of ASCII characters. */
const WIDE_STARTS = [
  ['utf-32le', /^(fffe0000|..000000)/],
  ['utf-32be', /^(0000feff|000000..)/],
  ['utf-16le', /^(fffe|..00..00)/],
  ['utf-16be', /^(feff|00..00..)/],
] as const;

/**
 * Names the encoding of a text. Windows-1252 is what older editors and spreadsheets save, and any bytes are valid in
 * it. Libraries that detect an encoding go by statistics, and misread short texts such as "café;1".
 */
export function encodingOf(bytes: Buffer): (typeof WIDE_STARTS)[number][0] | 'utf-8' | 'windows-1252' {
  const wide = WIDE_STARTS.find(([, start]) => start.test(bytes.toString('hex', 0, 4)));
  return wide?.[0] ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252');
}

/** Returns the text of a file, without its byte order mark and with its line ends as they are. */
export function decodeText(bytes: Buffer): string {
  // An editor can write Windows-1252 text after a UTF-8 byte order mark, which then decodes as these three letters.
  return iconv.decode(bytes, encodingOf(bytes)).replace(/^ï»¿/, '');
}

/** Decodes only the start of a file, and leaves out a last character that is only partly there. */
export function decodeStart(bytes: Buffer): string {
  const lastCharacter = bytes.findLastIndex((byte) => byte >> 6 !== 0b10);
  return iconv.getDecoder(encodingOf(bytes.subarray(0, lastCharacter))).write(bytes);
}
