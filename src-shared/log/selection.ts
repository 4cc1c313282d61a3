import { z } from 'zod';
import { changeSchema } from './changes';

const count = z.int().nonnegative();

/** A hunk, named by the four numbers of its heading in a diff with three lines of context. */
const hunkSchema = z.object({ oldStart: count, oldLines: count, newStart: count, newLines: count });
export type HunkHeading = z.infer<typeof hunkSchema>;

/** A file with no `hunks` is selected whole. */
const selectedFileSchema = z.object({ path: z.string().min(1), hunks: z.array(hunkSchema).min(1).optional() });
export type SelectedFile = z.infer<typeof selectedFileSchema>;

/** Some of the files and hunks of a change. It names that change, because it means nothing for any other. */
export const selectionSchema = z.object({
  change: changeSchema,
  files: z.array(selectedFileSchema).min(1, 'select a file or a hunk first'),
});
export type Selection = z.infer<typeof selectionSchema>;

export function headingOf({ oldStart, oldLines, newStart, newLines }: HunkHeading): string {
  return `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`;
}
