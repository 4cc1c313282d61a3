import type { ShownLines } from '../../../src-shared/commands/comments';
import type { Lines } from '../../../src-shared/log/comments';
import type { Work } from '../../../src-shared/review';
import { across } from '../../worktrees/git/replacements';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';

/** What a piece of work did to some lines. */
type Deed = 'wrote' | 'removed';
type FileLines = Pick<ShownLines, 'path' | 'oldPath'> & { lines: Lines };

/**
 * Returns the run that answers for these lines, or null for the main agent. Lines that the shown diff adds or removes
 * count first, and only then the earlier work that wrote the lines around them. The main agent answers for its own
 * edits, and for lines that no agent wrote.
 */
export async function authorOf(journal: Journal, folder: ProjectFolder, shown: ShownLines): Promise<string | null> {
  const { work, path, oldPath, lines } = shown;
  if (!lines) return work.at(-1)?.runId ?? null;
  const file = { path, oldPath, lines };
  const recorded = recordedWork(journal, file);
  const rounds: [Deed, Work[]][] = [
    [lines.side === 'new' ? 'wrote' : 'removed', work],
    ['wrote', [...recorded, ...pendingBelow(journal, work)]],
  ];
  for (const [deed, candidates] of rounds) {
    const author = await mostOf(folder, file, deed, candidates);
    if (!author) continue;
    // A run's change holds all that its subagents landed in its worktree.
    const family = journal.runsWhere((run) => author.runId !== null && journal.descendsFrom(run, author.runId));
    const nested = family
      .toSorted((a, b) => a.depth - b.depth)
      .flatMap(({ id }) => recorded.filter(({ runId }) => runId === id));
    return (await mostOf(folder, file, deed, [author, ...nested]))?.runId ?? author.runId;
  }
  return null;
}

/** Lists the landings and edits that stand in this file, oldest first. */
function recordedWork({ record }: Journal, { path, oldPath }: FileLines): Work[] {
  return record.filter(
    ({ kind, files }) =>
      (kind === 'landing' || kind === 'edit') && files.some((file) => file.path === path || file.path === oldPath),
  );
}

/** Lists the changes that the shown work was built on, and the shown runs' own, of which it may be only the latest part. */
function pendingBelow(journal: Journal, work: readonly Work[]): Work[] {
  const shown = [...new Set(work.flatMap(({ runId }) => runId ?? []))].map((id) => journal.run(id));
  return shown
    .flatMap((run) => [...journal.builtOn(run), run])
    .flatMap(({ id, change, landing }) => (change && landing.state !== 'landed' ? { runId: id, change } : []));
}

/** Returns work of the agent that did this to most of the lines. A line counts for the last candidate that did it. */
async function mostOf(
  folder: ProjectFolder,
  file: FileLines,
  deed: Deed,
  candidates: readonly Work[],
): Promise<Work | undefined> {
  const doers = new Map<number, Work>();
  for (const work of candidates.toReversed()) {
    if (doers.size > file.lines.end - file.lines.start) break;
    for (const line of await linesDone(folder, file, deed, work)) if (!doers.has(line)) doers.set(line, work);
  }
  const byAgent = Map.groupBy(doers.values(), ({ runId }) => runId);
  return [...byAgent.values()].toSorted((a, b) => b.length - a.length)[0]?.[0];
}

/** Returns those of the lines that this work wrote, or removed. */
export async function linesDone(folder: ProjectFolder, file: FileLines, deed: Deed, work: Work): Promise<number[]> {
  const { path, oldPath = path, lines } = file;
  const versionIn = async (tree: string): Promise<string | null> =>
    (await folder.blobAt(tree, path)) ?? folder.blobAt(tree, oldPath);
  const [before, after] = [await versionIn(work.change.base), await versionIn(work.change.result)];
  const withLines = deed === 'wrote' ? after : before;
  if (withLines === null || before === after) return [];
  const since = await folder.replacements(lines.blob, withLines);
  const done = before && after ? await folder.replacements(before, after) : null;
  return numbersOf(lines).filter((line) => {
    const there = across(since, 'old', line);
    return there !== null && (!done || across(done, deed === 'wrote' ? 'new' : 'old', there) === null);
  });
}

function numbersOf({ start, end }: Lines): number[] {
  return Array.from({ length: end - start + 1 }, (_, index) => start + index);
}
