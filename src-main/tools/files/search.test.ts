import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, workbench } from '../testing/workbench';

const FILES = {
  '.gitignore': 'dist/*\n*.log\n',
  '.github/ci.yml': 'needle\n',
  'a.ts': 'hay\r\nneedle\r\n',
  'src/b.ts': 'Needle --files\n',
  'src/deep/c.tsx': '',
  'src/run.log': 'needle\n',
  'dist/d.ts': 'needle\n',
  'lib/.git/config': 'needle\n',
  '!odd': '',
  '-v': 'dash\n',
  'blob.bin': '\0needle',
};

test.each([
  ['*.ts', 'a.ts\nsrc/b.ts'],
  ['./*.ts', 'a.ts'],
  ['src/*', 'src/b.ts'],
  ['src/', 'src/b.ts\nsrc/deep/c.tsx'],
  ['src/**/*.{ts,tsx}', 'src/b.ts\nsrc/deep/c.tsx'],
  ['**/*', '!odd\n-v\n.github/ci.yml\n.gitignore\na.ts\nblob.bin\nsrc/b.ts\nsrc/deep/c.tsx'],
  ['dist/*.ts', 'dist/d.ts\n[Only ignored files match.]'],
  ['!odd', '!odd'],
  ['-v', '-v'],
  ['gone/*', 'No files match gone/*.'],
])('glob %s, with no git', async (pattern, expected) => {
  expect(await workbench(FILES).text('glob', { pattern })).toBe(expected);
});

test.each([
  [{ pattern: 'needle$' }, '.github/ci.yml:1:needle\na.ts:2:needle'],
  [{ pattern: '(?i)needle', path: 'src' }, 'src/b.ts:1:Needle --files'],
  [{ pattern: '--files' }, 'src/b.ts:1:Needle --files'],
  [{ pattern: 'dash', path: '-v' }, '-v:1:dash'],
  [{ pattern: 'needle', path: 'dist' }, 'dist/d.ts:1:needle'],
  [{ pattern: 'needle', path: 'blob.bin' }, 'blob.bin: a binary file that matches'],
  [{ pattern: '$(echo hay)' }, 'No matches.'],
  [{ pattern: '(?i)needle', glob: '*.ts' }, 'a.ts:2:needle\nsrc/b.ts:1:Needle --files'],
  [{ pattern: '(?i)needle', glob: '!*.ts' }, '.github/ci.yml:1:needle'],
  [{ pattern: '(?i)needle', glob: 'src/**' }, 'src/b.ts:1:Needle --files'],
  [{ pattern: '(?i)needle', glob: './*.{ts,js}' }, 'a.ts:2:needle'],
  [{ pattern: '(?i)needle', path: 'src', glob: 'src/*.ts' }, 'src/b.ts:1:Needle --files'],
  [{ pattern: 'needle', glob: '**' }, '.github/ci.yml:1:needle\na.ts:2:needle'],
  [{ pattern: 'needle', path: 'dist', glob: '*.ts' }, 'dist/d.ts:1:needle'],
  [{ pattern: 'needle', path: 'a.ts', glob: '*.ts' }, 'a.ts:2:needle'],
  [{ pattern: 'needle', path: 'a.ts', glob: '*.js' }, 'No matches.'],
])('grep %o, with no git', async (args, expected) => {
  expect(await workbench(FILES).text('grep', args)).toBe(expected);
});

test('context lines are marked, joined where they touch, and parted where they do not', async () => {
  const { text } = workbench({ a: 'hit\n2\nhit\n4\n5\n\nhit\n', b: '1:x\r\nhit\r\n' });
  expect((await text('grep', { pattern: 'hit', context: 1 })).split('\n').join(' ')).toBe(
    'a:1:hit a-2-2 a:3:hit a-4-4 -- a-6- a:7:hit -- b-1-1:x b:2:hit',
  );
});

test('a bad pattern is named as such', async () => {
  const { call } = workbench(FILES);
  await expect(call('grep', { pattern: 'call(' })).rejects.toThrow(/pattern is not valid.*unclosed group/s);
  await expect(call('glob', { pattern: '*.{ts' })).rejects.toThrow('pattern is not valid');
  await expect(call('grep', { pattern: 'a\0' })).rejects.toThrow('NUL');
});

test('links out of the folder are not followed, and ignore rules above a repository do not count', async () => {
  const { root, dir, project, git, text } = workbench({ 'a.txt': 'needle', 'b.md': 'needle' });
  git(['init']);
  put(root, { '.gitignore': '*.txt' });
  put(project, { 'c.txt': 'needle' });
  symlinkSync(project, join(dir, 'out'));
  expect(await text('grep', { pattern: 'needle' })).toBe('a.txt:1:needle\nb.md:1:needle');
  expect(await text('glob', { pattern: '**' })).toBe('a.txt\nb.md');
});

test('a flood of matches and a very long line are cut, and say so', async () => {
  const { text } = workbench({ many: 'x\n'.repeat(3000), long: 'y'.repeat(100_000) });
  const lines = (await text('grep', { pattern: 'x' })).split('\n');
  expect(lines.slice(-2)).toEqual(['many:1000:x', '[There are more matches. Use a narrower pattern or path.]']);
  expect(await text('grep', { pattern: 'y' })).toMatch(/^long:1:y{400} \[.*\]$/);
});
