import { expect, test } from 'vitest';
import { describeTicks, selectedFiles, tickOf, withFileToggled, withHunkToggled } from './ticks';

const hunks = [1, 20, 40].map((start) => ({ oldStart: start, oldLines: 7, newStart: start, newLines: 7 }));

test('hunks add up to their file, and unticking one of a ticked file leaves the others', () => {
  const all = hunks.reduce((ticks, hunk) => withHunkToggled(ticks, 'f', hunk, hunks), new Map());
  expect(selectedFiles(all)).toEqual([{ path: 'f' }]);
  const some = withHunkToggled(all, 'f', hunks[1], hunks);
  expect([tickOf(some, 'f'), selectedFiles(some)]).toEqual(['some', [{ path: 'f', hunks: [hunks[0], hunks[2]] }]]);
  expect(tickOf(withFileToggled(some, { path: 'f' }), 'f')).toBe('all');
  expect(withFileToggled(all, { path: 'f' }).size).toBe(0);
});

test('a renamed file counts once, and selects both its paths', () => {
  const ticks = withHunkToggled(withFileToggled(new Map(), { path: 'new', oldPath: 'old' }), 'f', hunks[0], hunks);
  expect(selectedFiles(ticks).map(({ path }) => path)).toEqual(['old', 'new', 'f']);
  expect(describeTicks(ticks)).toBe('1 file and 1 hunk');
});
