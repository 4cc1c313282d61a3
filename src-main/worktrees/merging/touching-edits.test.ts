import { expect, test } from 'vitest';
import { mergeTouching } from './touching-edits';

test.each([
  ['changes to neighbouring lines', 'a\nb\nc\n', 'A\nb\nc\n', 'a\nB\nc\n', 'A\nB\nc\n'],
  ['a line added after one that is removed', 'a\nb\n', 'a\nb\nmine\n', 'a\n', 'a\nmine\n'],
  ['a line added before one that is changed', 'a\nb\n', 'a\nmine\nb\n', 'a\nB\n', 'a\nmine\nB\n'],
  ['the same change on both sides', 'a\nb\nc\nd\n', 'A\nb\nC\nd\n', 'A\nb\nc\nD\n', 'A\nb\nC\nD\n'],
  [
    'Windows line ends and bytes that are not UTF-8',
    '\xe9\r\nb\r\n',
    '\xe8\r\nb\r\n',
    '\xe9\r\nB\r\n',
    '\xe8\r\nB\r\n',
  ],
  ['changes to one line', 'a\n', 'b\n', 'c\n', null],
  ['a line added among lines that are removed', 'a\nb\nc\n', 'a\nmine\nb\nc\n', 'c\n', null],
  ['two additions at one place', 'a\n', 'a\nb\n', 'a\nc\n', null],
  ['a last line with no end, which would run into the next', 'a\n', 'a\nmine\n', 'b', null],
  ['binary files', 'a\n\0\n', 'A\n\0\n', 'a\n\0\0\n', null],
])('%s', (_, base, ours, theirs, merged) => {
  const [first, second, third] = [base, ours, theirs].map((text) => Buffer.from(text, 'latin1'));
  expect(mergeTouching(first, second, third)?.toString('latin1') ?? null).toBe(merged);
  expect(mergeTouching(first, third, second)?.toString('latin1') ?? null).toBe(merged);
});
