import { processFile } from '@pierre/diffs';
import { expect, test } from 'vitest';
import { hunksOf, hunkStarts, linesOf, rangeOf, reachesEnd } from './lines';

const parsed = (hunks: string) => processFile(`--- a\n+++ a\n${hunks}`)!;
const DIFF = parsed('@@ -1,3 +1,4 @@\n a\n-b\n+B\n+C\n d\n@@ -20,2 +21,1 @@\n t\n-u\n');

test("each hunk has git's range, and starts at its first changed line", () => {
  expect(hunksOf(DIFF)[1]).toEqual({ index: 1, oldStart: 20, oldLines: 2, newStart: 21, newLines: 1 });
  expect(hunkStarts(linesOf(DIFF))).toMatchObject([
    { side: 'old', line: 2 },
    { side: 'old', line: 21 },
  ]);
});

test('a selection that is made upward, or across both sides, is a range of one side', () => {
  const lines = linesOf(DIFF);
  expect(rangeOf(lines, { start: 4, end: 2, side: 'additions' })).toEqual({ side: 'new', start: 2, end: 4 });
  const across = { start: 2, side: 'deletions', end: 4, endSide: 'additions' } as const;
  expect(rangeOf(lines, across)).toEqual({ side: 'new', start: 2, end: 4 });
});

test('a file may go on after three lines of context, but not after fewer', () => {
  expect(reachesEnd(DIFF)).toBe(true);
  expect(reachesEnd(parsed('@@ -1,4 +1,3 @@\n-a\n b\n c\n d\n'))).toBe(false);
});
