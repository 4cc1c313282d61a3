import type { FileHandle } from 'node:fs/promises';
import { z } from 'zod';
import { ProblemError } from '../../src-shared/problem';
import { missing, openFile } from './files/disk';
import { readPage } from './files/page';
import { type Place, placeToRead } from './files/paths';
import { MAX_WHOLE_BYTES, readWhole, unicodeEncoding } from './files/text-file';
import { outputIdOf } from './saved-output';
import { defineTool } from './tool';

const ROOM_FOR_NOTES = 160;
const NOT_UNICODE = '[Not UTF-8: each byte is shown as a Latin-1 character.]\n';

export const readFileTool = defineTool({
  name: 'read_file',
  description: 'Read a text file with line numbers, or a cut result as output:ID. A long one comes in pages.',
  concurrent: true,
  schema: z.object({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe('First line, from 1'),
    limit: z.int().min(1).optional().describe('Number of lines'),
    column: z.int().min(1).optional().describe('Only to go on in a cut line'),
  }),
  async run({ path, offset, limit = Infinity, column = 1 }, context) {
    const request = { offset: offset || 1, limit, column, room: context.resultLimit - ROOM_FOR_NOTES, numbered: true };
    const outputId = outputIdOf(path);
    if (outputId !== null) {
      const output = context.savedOutput(outputId);
      if (output === null) throw new ProblemError(`There is no ${path}. Use the id that the cut result gave.`);
      return { text: await readPage([output], { ...request, numbered: false }) };
    }

    const place = await placeToRead(await context.folder(), path);
    await using file = await openFile(place);
    if (!file) throw missing(place);
    if ((await file.stat()).size > MAX_WHOLE_BYTES) {
      return { text: await readPage(streamText(place, file, context.signal), request) };
    }
    const { text, encoding } = await readWhole(place, file);
    return { text: (encoding === 'latin1' ? NOT_UNICODE : '') + (await readPage([text], request)) };
  },
});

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
