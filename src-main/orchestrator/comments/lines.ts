import type { Lines } from '../../../src-shared/log/comments';
import { cutMiddle } from '../../../src-shared/text';
import { across } from '../../worktrees/git/replacements';
import type { ProjectFolder } from '../../worktrees/worktrees';

const LONGEST_QUOTE = 3000;

/** Returns the code on these lines, each after its number, or null if the file does not have them all. */
export async function quoteOf(folder: ProjectFolder, { blob, start, end }: Lines): Promise<string | null> {
  const all = await folder.linesOf(blob);
  if (end > all.length) return null;
  const width = String(end).length;
  const numbered = all.slice(start - 1, end).map((line, index) => `${String(start + index).padStart(width)} | ${line}`);
  return cutMiddle(numbered.join('\n'), LONGEST_QUOTE);
}

/** Returns where these lines are in another version of their file, or null if any of them has changed. */
export async function follow(
  folder: ProjectFolder,
  lines: Lines,
  blob: string,
): Promise<Pick<Lines, 'start' | 'end'> | null> {
  const replacements = await folder.replacements(lines.blob, blob);
  const isChanged = replacements.some(
    ({ old }) => old.count > 0 && old.start <= lines.end && old.start + old.count > lines.start,
  );
  const [start, end] = [across(replacements, 'old', lines.start), across(replacements, 'old', lines.end)];
  return isChanged || start === null || end === null ? null : { start, end };
}
