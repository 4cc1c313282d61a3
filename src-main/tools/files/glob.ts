import { posix } from 'node:path';
import { z } from 'zod';
import { plural } from '../../../src-shared/text';
import type { Listing } from '../../workspaces/file-operations';
import { defineTool } from '../tool';

const MAX_FILES = 2000;
const NOTES: Record<Listing['ignored'], string> = {
  none: '',
  some: '\n[This folder has very many files, so ignored ones may be listed.]',
  all: '\n[Only ignored files match.]',
};

export const patternSchema = z
  .string()
  .min(1)
  .refine((pattern) => !pattern.includes('\0'), 'cannot hold a NUL character');

export const globTool = defineTool({
  name: 'glob',
  description: 'List files by pattern, such as src/**/*.{ts,tsx}. With no slash it matches at any depth.',
  concurrent: true,
  schema: z.object({ pattern: patternSchema }),
  async run({ pattern }, context) {
    const { files, reach } = await context.folder();
    const { paths, total, ignored } = reach.only
      ? listSealed(reach.only, pattern)
      : await files.list({ pattern, limit: MAX_FILES, reach }, context.signal);
    const more = total > MAX_FILES ? `\n[${plural(total - MAX_FILES, 'more file')}. Use a narrower pattern.]` : '';
    return { text: (paths.join('\n') || `No files match ${pattern}.`) + more + NOTES[ignored] };
  },
});

function listSealed(only: readonly string[], pattern: string): Listing {
  const paths = only.filter((file) => {
    const path = posix.normalize(file);
    return posix.matchesGlob(pattern.includes('/') ? path : posix.basename(path), posix.normalize(pattern));
  });
  return { paths: paths.sort().slice(0, MAX_FILES), total: paths.length, ignored: 'none' };
}
