import { expect, test } from 'vitest';
import { describeTicks, selectedFiles, tickOf, withFilesToggled, withHunkToggled } from './ticks';

const hunks = [1, 20, 40].map((start) => ({ oldStart: start, oldLines: 7, newStart: start, newLines: 7 }));

test('hunks add up to their file, and unticking one of a ticked file leaves the others', () => {
  const all = hunks.reduce((ticks, hunk) => withHunkToggled(ticks, 'f', hunk, hunks), new Map());
  expect(selectedFiles(all)).toEqual([{ path: 'f' }]);
  const some = withHunkToggled(all, 'f', hunks[1], hunks);
  expect([tickOf(some, [{ path: 'f' }]), selectedFiles(some)]).toEqual([
    'some',
    [{ path: 'f', hunks: [hunks[0], hunks[2]] }],
  ]);
  expect(tickOf(withFilesToggled(some, [{ path: 'f' }]), [{ path: 'f' }])).toBe('all');
  expect(withFilesToggled(all, [{ path: 'f' }]).size).toBe(0);
});

test('a renamed file counts once, and selects both its paths', () => {
  const ticks = withHunkToggled(withFilesToggled(new Map(), [{ path: 'new', oldPath: 'old' }]), 'f', hunks[0], hunks);
  expect(selectedFiles(ticks).map(({ path }) => path)).toEqual(['old', 'new', 'f']);
  expect(describeTicks(ticks)).toBe('1 file and 1 hunk');
});

test('a folder that is partly ticked is first ticked whole, and then unticked', () => {
  const folder = [{ path: 'src/a' }, { path: 'src/b' }];
  const some = withFilesToggled(new Map(), [folder[0], { path: 'other' }]);
  const all = withFilesToggled(some, folder);
  expect([tickOf(some, folder), tickOf(all, folder)]).toEqual(['some', 'all']);
  expect(selectedFiles(withFilesToggled(all, folder))).toEqual([{ path: 'other' }]);
});
