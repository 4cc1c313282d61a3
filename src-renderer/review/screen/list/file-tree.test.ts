import { expect, test } from 'vitest';
import { byTreeOrder, treeRows } from './file-tree';

const FILES = ['z.md', 'src/app/b.ts', 'README.md', 'src/app/ui/deep/c.ts', 'src/app/A.ts', 'src', 'docs/x.md']
  .map((path) => ({ id: path, path }))
  .sort(byTreeOrder);
const drawn = (...closed: string[]) =>
  treeRows(FILES, new Set(closed)).map(
    ({ depth, name, kind }) => ' '.repeat(depth) + name + (kind === 'folder' ? '/' : ''),
  );

test('folders come before files, and a chain of single folders is one row', () => {
  expect(drawn()).toEqual([
    'docs/',
    ' x.md',
    'src/app/',
    ' ui/deep/',
    '  c.ts',
    ' A.ts',
    ' b.ts',
    'README.md',
    'src',
    'z.md',
  ]);
});

test('a closed folder hides all that is in it', () => {
  expect(drawn('src/app/')).toEqual(['docs/', ' x.md', 'src/app/', 'README.md', 'src', 'z.md']);
});
