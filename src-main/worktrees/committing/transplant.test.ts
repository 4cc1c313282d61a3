import { expect, test } from 'vitest';
import { Dice } from '../../../e2e/folder-model/dice';
import { splitLines } from '../../../src-shared/text';
import { transplant } from './transplant';

/** Each letter stands for a line. Returns null if the edit is tangled with other lines. */
function made(onto: string, before: string, after: string, folder = after) {
  const split = (text: string) => Array.from(text, (letter) => `${letter}\n`);
  const { lines, isTangled } = transplant({
    onto: split(onto),
    before: split(before),
    after: split(after),
    folder: split(folder),
  });
  return isTangled ? null : lines.join('').replaceAll('\n', '');
}

test.each([
  ["a line next to the user's", 'abc', 'aUc', 'aUX', 'aUX', 'abX'],
  ["an addition after the user's", 'ab', 'abU', 'abUX', 'abUX', 'abX'],
  ["an addition before the user's", 'ab', 'aUb', 'aXUb', 'aXUb', 'aXb'],
  ['an addition where the user deleted', 'abc', 'ac', 'aXc', 'aXc', 'abXc'],
  ["a change of the user's line", 'abc', 'aUc', 'aXc', 'aXc', null],
  ["a deletion of the user's changed line", 'abc', 'aUc', 'ac', 'ac', null],
  ["a deletion of the user's added line", 'abc', 'aUbc', 'abX', 'abX', 'abX'],
  ["an addition among the user's lines", 'ab', 'aUVb', 'aUXVb', 'aUXVb', null],
  ["a move of the user's line", 'abcd', 'aUbcd', 'abcdU', 'abcdU', null],
  ['a line that the user has tweaked since', 'abc', 'abc', 'aXc', 'aUc', 'aXc'],
  ['a hunk that the user has thrown away', 'abcde', 'abcde', 'XbcdY', 'aUcdY', 'abcdY'],
  ['a hunk that the user has committed', 'Xbcde', 'abcde', 'XbcdY', 'XUcdY', 'XbcdY'],
  ["an addition that was committed with the user's next to it", 'aUXc', 'abc', 'abXc', 'aUXVc', 'aUXc'],
  ['an addition that was tweaked and committed', 'aUb', 'ab', 'aXb', 'aUVb', 'aUb'],
  ['an addition among like lines that was committed', 'Ua_X_b', 'a_b', 'a_X_b', 'Ua_X_bV', 'Ua_X_b'],
])('%s', (_, onto, before, after, folder, expected) => {
  expect(made(onto, before, after, folder)).toBe(expected);
});

test('a last line that has no line end does not run into the next', () => {
  const [onto, before, after] = ['a', 'a\nU\n', 'a\nU\nX\n'].map(splitLines);
  expect(transplant({ onto, before, after, folder: after }).lines.join('')).toBe('a\nX\n');
});

test("among many like lines, the user's lines never go in, the agent's go in once, and a second try adds nothing", () => {
  let separated = 0;
  for (let seed = 0; seed < 3000; seed++) {
    const dice = new Dice(`${seed}`);
    const edit = (text: string, letters: string) =>
      letters.split('').reduce((now, letter) => {
        const at = dice.below(now.length + 1);
        return now.slice(0, at) + letter + dice.pick(['', '_', '}_']) + now.slice(at + dice.below(2));
      }, text);
    const head = 'ab}_cd}_ef}_gh}_';
    const before = edit(head, 'UV');
    const after = edit(before, 'XY');
    const folder = `W${after}`;
    const committed = made(head, before, after, folder);
    if (committed === null) continue;
    separated++;
    const story = `${head} ${before} ${after} ${committed}`;
    expect(committed.replaceAll(/[^U-Y]/g, ''), story).toBe(after.replaceAll(/[^XY]/g, ''));
    expect((made(committed, before, after, folder) ?? committed).replaceAll(/[^U-Y]/g, ''), story).toBe(
      after.replaceAll(/[^XY]/g, ''),
    );
    expect(made(after, before, after, folder), story).toBe(after);
  }
  expect(separated).toBeGreaterThan(1500);
});

test('lines that an agent has moved go in whole', () => {
  for (let seed = 0; seed < 1000; seed++) {
    const dice = new Dice(`move ${seed}`);
    const head = 'ab}_cd}_ef}_gh}_';
    const [from, length, to] = [dice.below(12), 1 + dice.below(4), dice.below(12)];
    const rest = head.slice(0, from) + head.slice(from + length);
    const moved = rest.slice(0, to) + head.slice(from, from + length) + rest.slice(to);
    expect(made(`<${head}>`, `U<${head}>`, `U<${moved}>`, `U<${moved}>V`), moved).toBe(`<${moved}>`);
    expect(made(`<${moved}>`, `U<${head}>`, `U<${moved}>`, `U<${moved}>V`), moved).toBe(`<${moved}>`);
  }
});
