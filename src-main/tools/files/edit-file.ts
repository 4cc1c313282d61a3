import { z } from 'zod';
import { previewOfEdits } from '../../../src-shared/edits';
import { isNotebook } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import { paced } from '../../common/pacing';
import { missing } from '../../workspaces/refusals';
import { editNotebook } from '../documents/edit-notebook';
import type { RunFolder } from '../run-folder';
import { defineTool } from '../tool';
import { type Edit, type Replaced, replaceText } from './replace-text';
import { encodeLike, readToChange } from './text-file';

const MAX_EDITS = 100;

const editSchema = z.strictObject({
  oldText: z.string().min(1),
  // The explicit minimum marks an empty text as meant, so that it is not dropped as a field left blank by the model.
  newText: z.string().min(0),
  replaceAll: z.boolean().optional(),
});
const schema = z.object({
  path: z.string().min(1),
  ...editSchema.partial().shape,
  edits: z.array(editSchema).max(MAX_EDITS).optional(),
});

export const editFileTool = defineTool({
  name: 'edit_file',
  description: 'Replace oldText, which must match once unless replaceAll. Or give edits: in order, all or none.',
  schema,
  async run(args, context) {
    const edits = editsOf(args);
    const folder = await context.folder();
    const { path } = await edited(folder, args.path, edits);

    await context.approve({ kind: 'change', subject: path, preview: previewOfEdits(edits), scope: 'write' });
    return context.change({ paths: [path] }, async () => {
      // The user may have saved the file while the approval waited.
      const { bytes, made } = await edited(folder, args.path, edits);
      context.signal.throwIfAborted();
      await folder.files.write({ path: args.path, approved: path, bytes, reach: folder.reach });
      return { text: describe(path, made), detail: { kind: 'write', path } };
    });
  },
});

function editsOf({ oldText, newText, replaceAll, edits = [] }: z.infer<typeof schema>): Edit[] {
  if (edits.length === 0 && oldText !== undefined && newText !== undefined) return [{ oldText, newText, replaceAll }];
  if (edits.length > 0 && oldText === undefined && !newText) return edits.map((edit) => ({ replaceAll, ...edit }));
  throw new ProblemError('Wrong arguments for edit_file: give either oldText and newText, or edits. Nothing was done.');
}

type Made = Omit<Replaced, 'text'>;

async function edited(
  folder: RunFolder,
  given: string,
  edits: readonly Edit[],
): Promise<{ path: string; bytes: Buffer; made: Made[] }> {
  const { path, file } = await readToChange(folder, given);
  if (!file) throw missing(path);
  const replace = isNotebook(path) ? editNotebook : replaceText;
  let { text } = file;
  const made: Made[] = [];
  for (const [index, edit] of edits.entries()) {
    try {
      // A hundred edits of a large file would hold up the window for seconds.
      const { text: changed, ...facts } = await paced(() => replace(path, text, edit));
      text = changed;
      made.push(facts);
    } catch (error) {
      if (edits.length === 1 || !(error instanceof ProblemError)) throw error;
      throw new ProblemError(`Edit ${index + 1} of ${edits.length} failed, so none was made. ${error.message}`);
    }
  }
  return { path, bytes: encodeLike(path, file, text), made };
}

function describe(path: string, made: readonly Made[]): string {
  const places = made.map(({ where, count }) => (count > 1 ? `${count} places from ${where}` : where));
  const notes = made.flatMap(({ difference }) => (difference ? `It matched although ${difference}.` : []));
  return [`Edited ${path} at ${places.join(', ')}.`, ...notes].join(' ');
}
