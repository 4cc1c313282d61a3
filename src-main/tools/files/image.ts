import { imageType } from '../../../src-shared/file-kinds';
import { MAX_IMAGE_BYTES } from '../../../src-shared/limits';
import type { Image } from '../../../src-shared/messages';
import { ProblemError } from '../../../src-shared/problem';

export interface NamedImage extends Image {
  name: string;
}

/** Whether each format reaches its end mark. Cameras and editors may put more after it. */
const IS_WHOLE: Record<string, (bytes: Buffer) => boolean> = {
  'image/png': (bytes) => bytes.includes('IEND'),
  'image/jpeg': (bytes) => bytes.includes('ffd9', 0, 'hex'),
  'image/gif': (bytes) => bytes.includes('003b', 0, 'hex'),
  'image/webp': (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8,
};

export function requireImageSize(name: string, size: number): void {
  if (size <= MAX_IMAGE_BYTES) return;
  throw new ProblemError(`${name} is over ${MAX_IMAGE_BYTES / 2 ** 20} MB, too large for a model. Use a smaller copy.`);
}

/** Throws for an image that a provider would refuse. */
export function imageOf(name: string, bytes: Buffer): NamedImage {
  const mimeType = imageType(bytes);
  if (!mimeType) throw new ProblemError(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  requireImageSize(name, bytes.length);
  if (!IS_WHOLE[mimeType]?.(bytes)) throw new ProblemError(`${name} is a damaged image: its end is missing.`);
  return { name, mimeType, data: bytes.toString('base64') };
}
