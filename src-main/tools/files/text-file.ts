import { isUtf8 } from 'node:buffer';
import { ProblemError } from '../../../src-shared/problem';
import { openFile } from '../../workspaces/local/disk';
import type { Place } from '../../workspaces/local/paths';
import { documentKindOfFile } from './kind';

const MAX_MEGABYTES = 16;
export const MAX_WHOLE_BYTES = MAX_MEGABYTES * 2 ** 20;

/** `latin1` stands for any encoding that is not Unicode: it maps each byte to a character and back. */
type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1';

export interface TextFile {
  /** Without its byte order mark. */
  text: string;
  encoding: Encoding;
  bom: boolean;
}

export const NEW_FILE: TextFile = { text: '', encoding: 'utf-8', bom: false };
const BOM = '\uFEFF';

/** Tells the encoding from the start of a file, and refuses one that is not text. */
export function unicodeEncoding(place: Place, start: Buffer): Exclude<Encoding, 'latin1'> {
  const mark = start.toString('hex', 0, 4);
  if (mark.startsWith('fffe') && mark !== 'fffe0000') return 'utf-16le';
  if (mark.startsWith('feff')) return 'utf-16be';
  if (start.subarray(0, 8192).includes(0)) throw binary(place);
  return 'utf-8';
}

function binary(place: Place): ProblemError {
  return new ProblemError(
    `${place.path} is a binary file. The file tools change only text, and also read PDFs, Office files, and PNG, JPEG, GIF and WebP images.`,
  );
}

export function decodeWhole(place: Place, bytes: Buffer): TextFile {
  const encoding = unicodeEncoding(place, bytes);
  if (encoding === 'utf-8' && !isUtf8(bytes)) return { text: bytes.toString('latin1'), encoding: 'latin1', bom: false };
  if (encoding !== 'utf-8' && bytes.length % 2) throw binary(place);
  const text = (encoding === 'utf-16be' ? bytes.swap16() : bytes).toString(encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return { text: withoutBom(text), encoding, bom: text.startsWith(BOM) };
}

/** Null when there is no such file. */
export async function readToChange(place: Place): Promise<TextFile | null> {
  await using file = await openFile(place);
  if (!file) return null;
  if ((await file.stat()).size > MAX_WHOLE_BYTES) {
    throw new ProblemError(`${place.path} is over ${MAX_MEGABYTES} MB, too large to change here. Use the terminal.`);
  }
  const bytes = await file.readFile();
  // An uncompressed PDF can pass for text, but a change to it breaks the offsets that it holds.
  if (bytes.length > 0 && documentKindOfFile(place.path, bytes) === 'pdf') throw binary(place);
  return decodeWhole(place, bytes);
}

function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

/** The bytes of `text`, saved the way that `like` was. */
export function encodeLike(place: Place, like: TextFile, text: string): Buffer {
  const marked = like.bom ? BOM + withoutBom(text) : text;
  if (like.encoding === 'utf-8') return Buffer.from(marked);
  if (like.encoding === 'utf-16le') return Buffer.from(marked, 'utf16le');
  if (like.encoding === 'utf-16be') return Buffer.from(marked, 'utf16le').swap16();
  // The true encoding is unknown, so only ASCII and the bytes that the file already holds are sure to be right.
  const stranger = [...new Set(text.match(/\P{ASCII}/gu))].find((character) => !like.text.includes(character));
  if (stranger === undefined) return Buffer.from(text, 'latin1');
  throw new ProblemError(
    `${place.path} is not UTF-8, so "${stranger}" cannot be written to it safely. Use ASCII, or convert the file first.`,
  );
}

export function withLineEnds(text: string, lineEnd: string): string {
  return text.replaceAll(/\r?\n/g, lineEnd);
}

/** Null when the text has no line end, or both kinds. */
export function soleLineEnd(text: string): string | null {
  const crlf = text.includes('\r\n');
  if (crlf === /(?<!\r)\n/.test(text)) return null;
  return crlf ? '\r\n' : '\n';
}
