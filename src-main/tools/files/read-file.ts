import type { FileHandle } from 'node:fs/promises';
import { z } from 'zod';
import { START_BYTES } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import { missing, openFile } from '../../workspaces/local/disk';
import { type Place, placeToRead } from '../../workspaces/local/paths';
import { HOW_TO_EDIT } from '../documents/edit-notebook';
import { readDocument, requireDocumentSize } from '../documents/read-document';
import { outputIdOf } from '../saved-output';
import { defineTool, type ToolResult } from '../tool';
import { imageOf, type NamedImage, requireImageSize } from './image';
import { documentKindOfFile, isImageFile } from './kind';
import { readPage } from './page';
import { decodeWhole, MAX_WHOLE_BYTES, unicodeEncoding } from './text-file';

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

    const place = await placeToRead(await context.folder(), path);
    const name = place.path;
    await using file = await openFile(place);
    if (!file) throw missing(place);
    const { size } = await file.stat();
    const { buffer, bytesRead } = await file.read(Buffer.alloc(START_BYTES), { position: 0 });
    const start = buffer.subarray(0, bytesRead);
    if (isImageFile(name, start)) {
      requireImageSize(name, size);
      return showing(imageOf(name, await file.readFile()));
    }
    const kind = documentKindOfFile(name, start);
    if (kind) requireDocumentSize(name, size);
    else if (size > MAX_WHOLE_BYTES) return await page(streamText(place, file, context.signal));

    const bytes = await file.readFile();
    const document = kind ? await readDocument({ name, kind, bytes }, context.signal) : null;
    if (document !== null) return await page([document], kind === 'ipynb' ? `${HOW_TO_EDIT}\n` : '');
    const { text, encoding } = decodeWhole(place, bytes);
    return await page([text], kind ? NOT_A_NOTEBOOK : encoding === 'latin1' ? NOT_UNICODE : '');
  },
});

function showing(image: NamedImage): ToolResult {
  return { text: `${image.name} is an image (${image.mimeType}).`, images: [image] };
}

async function* streamText(place: Place, file: FileHandle, signal: AbortSignal): AsyncGenerator<string> {
  const buffer = Buffer.alloc(2 ** 20);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for (;;) {
    signal.throwIfAborted();
    const { bytesRead } = await file.read(buffer);
    const bytes = buffer.subarray(0, bytesRead);
    decoder ??= new TextDecoder(unicodeEncoding(place, bytes));
    yield decoder.decode(bytes, { stream: bytesRead > 0 });
    if (bytesRead === 0) return;
  }
}
