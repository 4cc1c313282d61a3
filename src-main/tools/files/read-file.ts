import { z } from 'zod';
import { START_BYTES } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import { HOW_TO_EDIT } from '../documents/edit-notebook';
import { readDocument, requireDocumentSize } from '../documents/read-document';
import type { RunFolder } from '../run-folder';
import { outputIdOf } from '../saved-output';
import { defineTool, type ToolResult } from '../tool';
import { imageOf, type NamedImage, requireImageSize } from './image';
import { documentKindOfFile, isImageFile } from './kind';
import { readPage } from './page';
import { type FileBytes, readBytes } from './read-bytes';
import { decodeWhole, MAX_WHOLE_BYTES, unicodeEncoding } from './text-file';

/** Most files are smaller than this, and so take one read. */
const PART_BYTES = 2 ** 20;
const ROOM_FOR_HINT = 160;
const NOT_UNICODE = '[Not UTF-8: each byte is shown as a Latin-1 character.]\n';
const NOT_A_NOTEBOOK = '[Not a valid notebook of format 4, so it is shown as plain text.]\n';

export const readFileTool = defineTool({
  name: 'read_file',
  description: 'Read text, a PDF, Office file, notebook, image or output:ID. Lines are numbered.',
  concurrent: true,
  schema: z.object({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe('First line, from 1'),
    limit: z.int().min(1).optional().describe('Lines'),
    column: z.int().min(1).optional().describe('Only to go on in a cut line'),
  }),
  async run({ path, offset, limit = Infinity, column = 1 }, context) {
    const outputId = outputIdOf(path);
    const page = async (chunks: AsyncIterable<string> | string[], note = ''): Promise<ToolResult> => {
      const room = context.resultLimit - ROOM_FOR_HINT - note.length;
      const request = { offset: offset || 1, limit, column, room, numbered: outputId === null };
      return { text: note + (await readPage(chunks, request)) };
    };
    if (outputId !== null) {
      const image = context.savedImage(outputId);
      if (image) return showing(image);
      const output = context.savedOutput(outputId);
      if (output === null) throw new ProblemError(`There is no ${path}. Use the id that the cut result gave.`);
      return page([output]);
    }

    const folder = await context.folder();
    const first = await readBytes(folder, path, PART_BYTES);
    const { path: name, size } = first;
    const start = first.bytes.subarray(0, START_BYTES);
    const whole = async (): Promise<Buffer> =>
      size <= PART_BYTES ? first.bytes : (await readBytes(folder, path, size)).bytes;
    if (isImageFile(name, start)) {
      requireImageSize(name, size);
      return showing(imageOf(name, await whole()));
    }
    const kind = documentKindOfFile(name, start);
    if (kind) requireDocumentSize(name, size);
    else if (size > MAX_WHOLE_BYTES) return await page(streamText(folder, path, first, context.signal));

    const bytes = await whole();
    const document = kind ? await readDocument({ name, kind, bytes }, context.signal) : null;
    if (document !== null) return await page([document], kind === 'ipynb' ? `${HOW_TO_EDIT}\n` : '');
    const { text, encoding } = decodeWhole(name, bytes);
    return await page([text], kind ? NOT_A_NOTEBOOK : encoding === 'latin1' ? NOT_UNICODE : '');
  },
});

function showing(image: NamedImage): ToolResult {
  return { text: `${image.name} is an image (${image.mimeType}).`, images: [image] };
}

async function* streamText(
  folder: RunFolder,
  path: string,
  first: FileBytes,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const decoder = new TextDecoder(unicodeEncoding(first.path, first.bytes));
  let { bytes } = first;
  for (let offset = bytes.length; bytes.length > 0; offset += bytes.length) {
    yield decoder.decode(bytes, { stream: true });
    signal.throwIfAborted();
    ({ bytes } = await readBytes(folder, path, PART_BYTES, offset));
  }
  yield decoder.decode();
}
