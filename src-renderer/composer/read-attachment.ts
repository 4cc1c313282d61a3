import { documentKind, imageType, isText, tooLarge, unreadable } from '../../src-shared/file-kinds';
import type { Upload } from '../../src-shared/log/events';
import { MAX_ATTACHMENT_BYTES, MAX_IMAGE_BYTES } from '../../src-shared/message-limits';
import { ProblemError } from '../../src-shared/problem';

export interface DraftFile extends Upload {
  id: string;
  size: number;
  /** The MIME type, which only an image has. */
  imageType?: string;
  scaled: boolean;
}

const MAX_BYTES_TO_SCALE = 200 * 2 ** 20;
/** Providers refuse an image with a side over `MAX_SIDE` pixels, and shrink any image to about `SCALED_SIDE`. */
const MAX_SIDE = 8000;
const SCALED_SIDE = 2048;

/** Reads a file now, so that later changes to it do not affect the draft. Throws if sending it would be refused. */
export async function readAttachment(file: File, scratch: boolean): Promise<DraftFile> {
  const name = file.name || 'Pasted file';
  const read = (blob: Blob): Promise<Uint8Array> =>
    blob.arrayBuffer().then(
      (buffer) => new Uint8Array(buffer),
      () => {
        throw new ProblemError(`${name} cannot be read. If it is a folder, attach the files in it, or name it with @.`);
      },
    );

  const type = imageType(await read(file.slice(0, 12)));
  const picture = type !== undefined || /^image\/(bmp|avif)$/.test(file.type);
  const limit = picture ? MAX_BYTES_TO_SCALE : MAX_ATTACHMENT_BYTES;
  if (file.size > limit) throw new ProblemError(tooLarge(name, limit));

  const { blob, scaled } = picture ? await fitImage(file, name, type) : { blob: file, scaled: false };
  const bytes = await read(blob);
  if (!picture && !scratch && !documentKind(name, bytes) && !isText(bytes)) throw new ProblemError(unreadable(name));
  const data = bytes.toBase64();
  return { id: crypto.randomUUID(), name, data, size: bytes.length, imageType: imageType(bytes), scaled };
}

async function fitImage(file: File, name: string, type?: string): Promise<{ blob: Blob; scaled: boolean }> {
  // A provider would refuse a damaged image, and with it every later message of the conversation.
  const image = await createImageBitmap(file).catch(() => {
    throw new ProblemError(`${name} is a damaged image, or too large to decode. Save it again, and attach that.`);
  });
  try {
    const longest = Math.max(image.width, image.height);
    if (type && file.size <= MAX_IMAGE_BYTES && longest <= MAX_SIDE) return { blob: file, scaled: false };
    for (let side = Math.min(longest, SCALED_SIDE); ; side *= 0.75) {
      for (const format of type === 'image/jpeg' ? [type] : ['image/png', 'image/jpeg']) {
        const blob = await draw(image, side / longest, format);
        if (blob.size <= MAX_IMAGE_BYTES) return { blob, scaled: side < longest };
      }
    }
  } finally {
    image.close();
  }
}

function draw(image: ImageBitmap, scale: number, type: string): Promise<Blob> {
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext('2d');
  if (!context) throw new ProblemError('There is not enough memory to scale the image. Attach a smaller one.');
  if (type === 'image/jpeg') {
    // JPEG has no transparency, and would turn transparent pixels black.
    context.fillStyle = 'white';
    context.fillRect(0, 0, canvas.width, canvas.height);
  }
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type, quality: 0.88 });
}
