import { expect, test } from 'vitest';
import { changeLines, withGaps } from './change-lines';

const numbered = (count: number, word = 'line') =>
  Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join('');
const shown = (before: string, after: string) =>
  withGaps(changeLines(before, after)).map((row) =>
    row.kind === 'gap' ? `gap ${row.lines.length}` : `${row.kind} ${row.number}`,
  );

test('a change of one line in eighty shows as that line, with three on each side', () => {
  expect(shown(numbered(80), numbered(80).replace('line 40\n', 'forty\n')).join(', ')).toBe(
    'gap 36, same 37, same 38, same 39, removed 40, added 40, same 41, same 42, same 43, gap 37',
  );
});

test('a new file is all added, and a change of a line end alone still shows', () => {
  expect(shown('', 'a\nb')).toEqual(['added 1', 'added 2']);
  expect(shown('a\n', 'a')).toEqual(['removed 1', 'added 1']);
});

test('texts that are too unlike to compare lose no line', () => {
  const [before, after] = [`top\n${numbered(600)}end\n`, `top\n${numbered(600, 'row')}end\n`];
  const lines = changeLines(before, after);
  const without = (kind: string) => lines.flatMap((line) => (line.kind === kind ? [] : line.text)).join('');
  expect([without('added'), without('removed')]).toEqual([before, after]);
  expect(lines.filter(({ kind }) => kind === 'same')).toHaveLength(2);
});
