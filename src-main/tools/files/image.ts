import { imageType } from '../../../src-shared/file-kinds';
import type { Image } from '../../../src-shared/log/messages';
import { MAX_IMAGE_BYTES } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';

export interface NamedImage extends Image {
  name: string;
}

/** For each format, a check that the file reaches its end mark. Cameras and editors may put more data after it. */
const IS_WHOLE: Record<string, (bytes: Buffer) => boolean> = {
  'image/png': (bytes) => bytes.includes('IEND'),
  'image/jpeg': (bytes) => bytes.includes('ffd9', 0, 'hex'),
  'image/gif': (bytes) => bytes.includes('003b', 0, 'hex'),
  'image/webp': (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8,
};

/** Anthropic refuses a request with a longer side, and the image would be in every later request of the run. */
const MAX_SIDE = 8000;
const HEADER_BYTES = 30;

/** Returns the width and height for the formats that keep them at a fixed offset. A JPEG does not. */
function sidesOf(mimeType: string, bytes: Buffer): number[] {
  if (bytes.length < HEADER_BYTES) return [];
  if (mimeType === 'image/png') return [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
  if (mimeType === 'image/gif') return [bytes.readUInt16LE(6), bytes.readUInt16LE(8)];
  if (mimeType !== 'image/webp') return [];
  const variant = bytes.toString('latin1', 12, 16);
  if (variant === 'VP8X') return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (variant === 'VP8L') return [0, 14].map((shift) => ((bytes.readUInt32LE(21) >> shift) & 0x3fff) + 1);
  return [26, 28].map((at) => bytes.readUInt16LE(at) & 0x3fff);
}

export function requireImageSize(name: string, size: number): void {
  if (size <= MAX_IMAGE_BYTES) return;
  throw new ProblemError(`${name} is over ${MAX_IMAGE_BYTES / 2 ** 20} MB, too large for a model. Use a smaller copy.`);
}

/** Throws for an image that a provider would refuse. */
export function imageOf(name: string, bytes: Buffer): NamedImage {
  if (bytes.length === 0) throw new ProblemError(`${name} cannot be read: it is empty (0 bytes).`);
  const mimeType = imageType(bytes);
  if (!mimeType) throw new ProblemError(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  requireImageSize(name, bytes.length);
  if (!IS_WHOLE[mimeType]?.(bytes)) throw new ProblemError(`${name} is a damaged image: its end is missing.`);
  const sides = sidesOf(mimeType, bytes);
  if (sides.some((side) => side > MAX_SIDE)) {
    throw new ProblemError(
      `${name} is ${sides.join('×')} pixels, and a side may have at most ${MAX_SIDE}. Scale it down, or cut it into parts.`,
    );
  }
  return { name, mimeType, data: bytes.toString('base64') };
}
