import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { ProblemError } from '../../../src-shared/problem';
import type { RunFolder } from '../run-folder';
import { documentKindOfFile } from './kind';

const MAX_MEGABYTES = 16;
export const MAX_WHOLE_BYTES = MAX_MEGABYTES * 2 ** 20;

/** `latin1` stands for any encoding that is not Unicode: it maps each byte to a character and back. */
type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1';

export interface TextFile {
  /** The text, without its byte order mark. */
  text: string;
  encoding: Encoding;
  bom: boolean;
}

export const NEW_FILE: TextFile = { text: '', encoding: 'utf-8', bom: false };
const BOM = '\uFEFF';

/** Tells the encoding from the start of a file, and refuses one that is not text. */
export function unicodeEncoding(path: string, start: Buffer): Exclude<Encoding, 'latin1'> {
  const mark = start.toString('hex', 0, 4);
  if (mark.startsWith('fffe') && mark !== 'fffe0000') return 'utf-16le';
  if (mark.startsWith('feff')) return 'utf-16be';
  if (start.subarray(0, 8192).includes(0)) throw binary(path);
  return 'utf-8';
}

function binary(path: string): ProblemError {
  return new ProblemError(
    `${path} is a binary file. The file tools change only text, and also read PDFs, Office files, and PNG, JPEG, GIF and WebP images.`,
  );
}

/**
 * Decodes a file so that every byte comes back when the text is saved. `decodeText` cannot promise that: it drops the
 * byte order mark, replaces invalid bytes, and takes a binary file's zeros for UTF-16 or UTF-32.
 */
export function decodeWhole(path: string, bytes: Buffer): TextFile {
  const unicode = unicodeEncoding(path, bytes);
  if (unicode !== 'utf-8' && bytes.length % 2) throw binary(path);
  const encoding = unicode === 'utf-8' && !isUtf8(bytes) ? 'latin1' : unicode;
  const text = iconv.decode(bytes, encoding, { stripBOM: false });
  return { text: withoutBom(text), encoding, bom: text.startsWith(BOM) };
}

/** Reads a file that the run may write. Returns its resolved path, and the file, which is null if it is new. */
export async function readToChange(
  { files, reach }: RunFolder,
  given: string,
): Promise<{ path: string; file: TextFile | null }> {
  const { path, content } = await files.read({ path: given, purpose: 'write', reach, length: MAX_WHOLE_BYTES + 1 });
  if (!content) return { path, file: null };
  const bytes = Buffer.from(content.bytes);
  if (bytes.length > MAX_WHOLE_BYTES) {
    throw new ProblemError(`${path} is over ${MAX_MEGABYTES} MB, too large to change here. Use the terminal.`);
  }
  // An uncompressed PDF can pass for text, but a change to it breaks the offsets that it holds.
  if (bytes.length > 0 && documentKindOfFile(path, bytes) === 'pdf') throw binary(path);
  return { path, file: decodeWhole(path, bytes) };
}

function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

/** Encodes `text` with the encoding and the byte order mark of `like`. */
export function encodeLike(path: string, like: TextFile, text: string): Buffer {
  const { encoding, bom } = like;
  if (encoding === 'latin1') {
    // The true encoding is unknown, so only ASCII and the bytes that the file already holds are sure to be right.
    const unsafe = [...new Set(text.match(/\P{ASCII}/gu))].find((character) => !like.text.includes(character));
    if (unsafe !== undefined) {
      throw new ProblemError(
        `${path} is not UTF-8, so "${unsafe}" cannot be written to it safely. Use ASCII, or convert the file first.`,
      );
    }
  }
  // A mark that the model repeats is not written twice, but a second mark that the file already had is kept.
  const body = like.text.startsWith(BOM) ? text : withoutBom(text);
  return iconv.encode(bom ? BOM + body : text, encoding);
}

export function withLineEnds(text: string, lineEnd: string): string {
  return text.replaceAll(/\r?\n/g, lineEnd);
}

/** Returns the one kind of line end that the text uses, or null when it has none or both kinds. */
export function soleLineEnd(text: string): string | null {
  const crlf = text.includes('\r\n');
  if (crlf === /(?<!\r)\n/.test(text)) return null;
  return crlf ? '\r\n' : '\n';
}
