import { z } from 'zod';
import type { FoundLine } from '../../workspaces/file-operations';
import { defineTool } from '../tool';
import { patternSchema } from './glob';

const MAX_LINES = 1000;

export const grepTool = defineTool({
  name: 'grep',
  description: 'Search files by regular expression; (?i) ignores case. Skips ignored files.',
  concurrent: true,
  schema: z.object({
    pattern: patternSchema,
    path: z.string().optional().describe('A file or folder'),
    glob: patternSchema.optional().describe('Such as *.ts'),
    context: z.int().min(0).optional().describe('Lines around each match'),
  }),
  async run({ pattern, path, glob, context: around = 0 }, context) {
    const { files, reach } = await context.folder();
    const paths = path && path !== '.' ? [path] : (reach.only ?? ['.']);
    const request = { paths, pattern, glob, context: Math.min(around, MAX_LINES), limit: MAX_LINES + 1, reach };
    const lines = await files.search(request, context.signal);
    return { text: lines.length > 0 ? listing(lines, around > 0) : 'No matches.' };
  },
});

function listing(lines: readonly FoundLine[], inGroups: boolean): string {
  const rows = lines.slice(0, MAX_LINES).map(({ path, number, rest }, index) => {
    const above = lines[index - 1];
    const startsGroup = inGroups && above && (above.path !== path || above.number !== number - 1);
    return `${startsGroup ? '--\n' : ''}${path}${rest}`;
  });
  if (lines.length > MAX_LINES) rows.push('[There are more matches. Use a narrower pattern or path.]');
  return rows.join('\n');
}
