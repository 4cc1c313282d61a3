import { expect, test } from 'vitest';
import { png } from '../testing/documents';
import { imageOf } from './image';

const header = (start: string, end = '') => Buffer.from(start.padEnd(30, '\0') + end, 'latin1');
const webp = (variant: string) => header(`RIFF\0\0\0\0WEBP${variant}`);

test.each<[string, Buffer, (bytes: Buffer, width: number, height: number) => number]>([
  ['PNG', png(), (bytes, x, y) => bytes.writeUInt32BE(y, bytes.writeUInt32BE(x, 16))],
  ['GIF', header('GIF89a', '\0;'), (bytes, x, y) => bytes.writeUInt16LE(y, bytes.writeUInt16LE(x, 6))],
  ['lossy WebP', webp('VP8 '), (bytes, x, y) => bytes.writeUInt16LE(y, bytes.writeUInt16LE(x, 26))],
  ['lossless WebP', webp('VP8L'), (bytes, x, y) => bytes.writeUInt32LE(x - 1 + (y - 1) * 2 ** 14, 21)],
  ['extended WebP', webp('VP8X'), (bytes, x, y) => bytes.writeUIntLE(y - 1, bytes.writeUIntLE(x - 1, 24, 3), 3)],
])('a %s is refused with a side over 8,000 pixels', (_format, bytes, resize) => {
  resize(bytes, 8000, 8000);
  expect(imageOf('a', bytes).data).toBe(bytes.toString('base64'));
  resize(bytes, 1200, 14_000);
  expect(() => imageOf('a', bytes)).toThrow('a is 1200×14000 pixels, and a side may have at most 8000');
  resize(bytes, 8001, 1);
  expect(() => imageOf('a', bytes)).toThrow('8001×1');
});
