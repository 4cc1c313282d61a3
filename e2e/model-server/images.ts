import { demand } from './wire.ts';

const MARKS: Record<string, string> = {
  'image/png': '89504e47',
  'image/jpeg': 'ffd8ff',
  'image/gif': '47494638',
  'image/webp': '52494646',
};
const MAX_BASE64 = 5 * 2 ** 20;

/** Returns the base64, and throws on an image that a real service refuses. */
export function readImage(mimeType: string, data: string): string {
  demand(/^[A-Za-z0-9+/]+={0,2}$/.test(data), 'The image is not valid base64.');
  demand(data.length <= MAX_BASE64, 'The image exceeds 5 MB.');
  const start = Buffer.from(data.slice(0, 8), 'base64').toString('hex');
  demand(MARKS[mimeType] && start.startsWith(MARKS[mimeType]), `The image does not match the media type ${mimeType}.`);
  return data;
}

export function readImageUrl(url: string): string {
  const [, mimeType = '', data = ''] = /^data:([^;]+);base64,(.*)$/s.exec(url) ?? [];
  return readImage(mimeType, data);
}

/** Returns a field to spread into a message, so that a message without images has no `images` key. */
export function anyImages(images: string[]): { images?: string[] } {
  return images.length > 0 ? { images } : {};
}
