import { expect, test } from 'vitest';
import { dropsUsersSide } from './dropped-side';

test.each([
  ['the author takes its own line', 'n = 1', 'n = 2 // set by me', 'n = 3 // set by it', 'n = 3 // set by it', true],
  ['the author rewords its own line', 'n = 1', 'n = 2', 'n = 3', 'n = 4', true],
  ['one of two lines is left out', 'a|b', 'mine|also', 'run|b', 'run|also', true],
  ['a removed line is back', 'f(a)', '', 'g(a)', 'g(a)', true],
  ['a removed word is back', 'f(a, b)', 'f(a)', 'g(a, b)', 'g(a, b)', true],
  ['both lines are kept', 'a', 'mine', 'run', 'run|mine', false],
  ['the lines are combined', 'f(a)', 'f(a, b)', 'g(a)', 'g(a, b)', false],
  ['a removed word stays out', 'f(a, b)', 'f(a)', 'g(a, b)', 'g(a)', false],
  ['a removed line stays out', 'f(a)', '', 'g(a)|other', 'other', false],
  ["the author's line has the user's edit too", 'f(a)', 'f(b)', 'g(b)', 'g(b)', false],
])('%s', (_, ...row) => {
  const [base, folders, authors, settled] = row
    .slice(0, 4)
    .map((text) => ['top', ...text.split('|').filter(Boolean), 'end']);
  expect(dropsUsersSide({ base, folders, authors, settled, others: [] })).toBe(row[4]);
});
