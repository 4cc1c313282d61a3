import fc from 'fast-check';
import { expect, test } from 'vitest';
import { workbench } from '../testing/workbench';
import { readPage } from './page';

test('reads a range of lines, and says how to go on', async () => {
  const { text } = workbench({ 'a.txt': 'one\ntwo\nthree\n', empty: '' });
  expect(await text('read_file', { path: 'a.txt' })).toBe('1\tone\n2\ttwo\n3\tthree\n');
  expect(await text('read_file', { path: 'a.txt', offset: 2, limit: 1 })).toBe(
    '2\ttwo\n[Lines 2 to 2. There is more: read on with offset=3.]',
  );
  expect(await text('read_file', { path: 'empty' })).toBe('[Empty]');
  await expect(text('read_file', { path: 'a.txt', offset: 4 })).rejects.toThrow('the text has 3 lines');
  await expect(text('read_file', { path: 'a.txt', column: 9 })).rejects.toThrow('Line 1 ends before column 9');
});

test('following the hints gives back any text exactly, however it arrives', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\r\n', '😀'), maxLength: 30 }));
  await fc.assert(
    fc.asyncProperty(chunks, fc.integer({ min: 6, max: 16 }), fc.boolean(), async (parts, room, numbered) => {
      fc.pre(parts.join('') !== '');
      let [offset, column, whole] = [1, 1, ''];
      for (;;) {
        const page = await readPage(parts, { offset, column, room, limit: Infinity, numbered });
        const hint = /(?:\n\[Line |\[Lines ).*offset=(\d+)(?:, column=(\d+))?\.\]$/.exec(page);
        const piece = page.slice(0, hint?.index);
        expect(piece.length <= room && piece.isWellFormed()).toBe(true);
        for (const [index, line] of piece.split(/(?<=\n)/).entries()) {
          const label = numbered ? `${offset + index}\t` : '';
          expect(line.slice(0, label.length)).toBe(label);
          whole += line.slice(label.length);
        }
        if (!hint) break;
        [offset, column] = [Number(hint[1]), Number(hint[2] ?? 1)];
      }
      expect(whole).toBe(parts.join(''));
    }),
    { seed: 11 },
  );
});

test('a saved output is paged within the result limit, and needs no folder', async () => {
  const { context, text } = workbench();
  context.folder = () => Promise.reject(new Error('The folder was made.'));
  context.savedOutput = (id) => (id === '7' ? 'x'.repeat(5000) : null);
  context.resultLimit = 1000;
  const page = await text('read_file', { path: 'output:7' });
  expect(page.length).toBeLessThanOrEqual(1000);
  expect(page).toMatch(/^x{840}\n.*offset=1, column=841/);
  await expect(text('read_file', { path: 'output:8' })).rejects.toThrow('There is no output:8');
});

test('a huge file can be read to its end, but not changed', async () => {
  const { text } = workbench({ log: `${`${'é'.repeat(512)}\n`.repeat(17_000)}last` });
  expect(await text('read_file', { path: 'log', offset: 17_000 })).toBe(`17000\t${'é'.repeat(512)}\n17001\tlast`);
  await expect(text('edit_file', { path: 'log', oldText: 'last', newText: '' })).rejects.toThrow('over 16 MB');
});

test('reads UTF-16, marks other encodings, and names what it cannot read', async () => {
  const { text } = workbench({
    wide: Buffer.from('\uFEFFcafé', 'utf16le'),
    old: Buffer.from('café', 'latin1'),
    'art/a.png': Buffer.from([0x89, 0x50, 0, 1]),
  });
  expect(await text('read_file', { path: 'wide' })).toBe('1\tcafé');
  expect(await text('read_file', { path: 'old' })).toMatch(/^\[Not UTF-8.*\n1\tcafé$/);
  await expect(text('read_file', { path: 'art/a.png' })).rejects.toThrow('binary');
  await expect(text('read_file', { path: 'art' })).rejects.toThrow('is a folder');
  await expect(text('read_file', { path: 'gone' })).rejects.toThrow('does not exist');
  await expect(text('read_file', { path: 'old/a' })).rejects.toThrow('part of its path is a file');
  await expect(text('read_file', { file: 'old' })).rejects.toThrow('Wrong arguments for read_file: path');
});
