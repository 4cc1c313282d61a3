import { z } from 'zod';
import { isNotebook } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { requireStillNotebook } from '../documents/edit-notebook';
import { defineTool } from '../tool';
import { encodeLike, NEW_FILE, readToChange, soleLineEnd, withLineEnds } from './text-file';

export const writeFileTool = defineTool({
  name: 'write_file',
  description: 'Create or replace a text file, making its folders. For part of a file, use edit_file.',
  schema: z.object({ path: z.string().min(1), content: z.string() }),
  async run({ path: given, content }, context) {
    const folder = await context.folder();
    const { path, file: old } = await readToChange(folder, given);
    const like = old ?? NEW_FILE;
    const lineEnd = soleLineEnd(like.text);
    const text = lineEnd ? withLineEnds(content, lineEnd) : content;
    if (isNotebook(path)) requireStillNotebook(path, like.text, text);
    const bytes = encodeLike(path, like, text);

    const preview = { before: like.text, after: text };
    await context.approve({ kind: 'change', subject: path, preview, scope: 'write' });
    await context.change({ paths: [path] }, async () => {
      if ((await readToChange(folder, given)).file?.text !== old?.text) {
        throw new ProblemError(`${path} changed while this write waited, so nothing was written. Read it again.`);
      }
      context.signal.throwIfAborted();
      await folder.files.write({ path: given, approved: path, bytes, reach: folder.reach });
    });
    return {
      text: `${old ? 'Replaced' : 'Created'} ${path} (${plural(bytes.length, 'byte')}).`,
      detail: { kind: 'write', path },
    };
  },
});
