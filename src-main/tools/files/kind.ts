import { extname } from 'node:path';
import { type DocumentKind, documentKind, imageType, isText, START_BYTES } from '../../../src-shared/file-kinds';

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
const BINARY = Uint8Array.of(0);

/** Text can begin like an image, as with "GIF89a", so a text file counts as an image only under an image's name. */
export function isImageFile(name: string, bytes: Buffer): boolean {
  if (bytes.length === 0) return IMAGE_NAME.test(name);
  return imageType(bytes) !== undefined && (IMAGE_NAME.test(name) || !isText(bytes.subarray(0, START_BYTES)));
}

/** An empty file gets the kind that its name claims, so its reader reports it. Notes that begin "%PDF-" get none. */
export function documentKindOfFile(name: string, bytes: Buffer): DocumentKind | undefined {
  if (bytes.length === 0) return documentKind(name, BINARY);
  const start = bytes.subarray(0, START_BYTES);
  const kind = documentKind(name, start);
  const isOtherText = /^\.(?!pdf$)[a-z]+$/i.test(extname(name)) && isText(start);
  return kind === 'pdf' && isOtherText && !/\d+ \d+ obj/.test(start.toString('latin1')) ? undefined : kind;
}
