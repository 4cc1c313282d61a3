import { expect, test } from 'vitest';
import { readNumber, SECONDS } from './read-number';

test.each(['', '0', '-1', '1.5', 'many', '1e99'])('%j is no count', (text) => {
  expect(readNumber(text, {})).toEqual({ error: expect.stringContaining('a whole number of 1 or more') });
});

test('a budget can have cents, or be left empty for no limit', () => {
  expect(readNumber('0.25', { decimal: true, optional: true })).toEqual({ value: 0.25 });
  expect(readNumber(' ', { decimal: true, optional: true })).toEqual({ value: null });
});

test.each([
  ['0,50', 0.5],
  [',5', 0.5],
  ['0,125', 0.125],
  ['12,5', 12.5],
  ['1.255', 1.255],
  ['$5', 5],
  ['2.', 2],
  ['1,000.50', 1000.5],
  ['1.000,50', 1000.5],
  ['1 000', 1000],
  ['1,000,000', 1e6],
  ['０．５', 0.5],
])('%j dollars are %d', (text, value) => {
  expect(readNumber(text, { decimal: true })).toEqual({ value });
});

test.each(['200,000', '200.000', '200 000', '200\u202F000', "200'000", '2,00,000', '2e5'])(
  '%j tokens are 200000',
  (text) => {
    expect(readNumber(text, {})).toEqual({ value: 200_000 });
  },
);

test.each(['1,500', '1.500'])('%j dollars has two readings, and the box names both', (text) => {
  expect(readNumber(text, { decimal: true })).toEqual({ error: expect.stringContaining('Write 1.5 or 1500.') });
});

test.each(['1,2,3', '0x10', '5m', '1 5', '-', '$', 'Infinity', '1,000,5'])('%j is no amount', (text) => {
  expect(readNumber(text, { decimal: true, optional: true })).toHaveProperty('error');
});

test('a number past a limit is refused with that limit', () => {
  expect(readNumber('7999', { least: 8000 })).toEqual({ error: expect.stringContaining('8,000 or more') });
  expect(readNumber('3000000', SECONDS)).toEqual({ error: expect.stringContaining('up to 2,000,000') });
});
