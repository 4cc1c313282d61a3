import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Output } from './output';

test('output is the same plain text, with progress in its last state, wherever its chunks are cut', () => {
  const raw =
    '\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07a\tb\r\r\n10%\r99%\r\nqueued\r\n0/1\r\n\x1b[2A\x1b[Kpassed\r\n\x1b]8;;link\x1b\\end\x1b(B\x07';
  const cuts = fc.array(fc.nat(raw.length)).map((places) => [0, ...places.sort((a, b) => a - b)]);
  const property = fc.property(cuts, (places) => {
    const output = new Output();
    places.forEach((place, index) => output.write(raw.slice(place, places[index + 1])));
    expect(output.end()).toBe('red\na\tb\n99%\npassed\nend');
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [
    'a status below the log',
    'one\r\n0%\r\nidle\r\n\x1b[2A\x1b[0Ktwo\r\n\x1b[0K50%\r\nidle\r\n\x1b[2A\x1b[J',
    'one\ntwo\n',
  ],
  [
    'a line above that is updated again and again',
    `log\r\n0/9\r\nend\r\n${'\x1b[2A7\x1b[1D\x1b[2B'.repeat(3)}`,
    'log\n7/9\nend\n',
  ],
  [
    'a word changed in the middle of a line',
    'build: running ok\r\n\x1b[1A\x1b[7Cpassed!\x1b[14D\x1b[1B',
    'build: passed! ok\n',
  ],
  ['lines erased one by one', 'kept\r\na\r\nb\r\n\x1b[K\x1b[1A\x1b[K\x1b[1A\x1b[2Kdone\r\n', 'kept\ndone\n'],
  ['a spinner that clears itself', '\x1b[1G\x1b[0K|\x1b[1G\x1b[0K/\x1b[1G\x1b[0K', ''],
  ['a line that took two rows', `kept\r\n${'x'.repeat(300)}\r\n\x1b[2A\x1b[Jdone`, 'kept\ndone'],
  ['rows that are reached by their numbers', 'one\x1b[3;1Htwo\x1b[4;5Hthree', 'one\ntwo\n    three'],
  ['a count that is put in the same place', '\x1b[7;1H 9 of 20\x1b[7;1H10\r\ndone', '10 of 20\ndone'],
  ['the same row after a scroll', '\x1b[50;1Hone\r\ntwo\x1b[50;1Hthree', 'one\ntwo\nthree'],
  ['a gap that is erased and skipped', 'name......size\x1b[5G\x1b[6X\x1b[6C\r\n', 'name      size\n'],
  ['a spinner that steps back', 'working |\b/\b-\bdone', 'working done'],
  ['a cleared screen', 'first run\r\n\x1b[H\x1b[2J\x1b[3Jsecond run', 'first run\nsecond run'],
])('a redrawn display loses no line of the log: %s', (_, raw, text) => {
  const output = new Output();
  output.write(raw);
  expect(output.end()).toBe(text);
});

test('one endless line is kept whole', () => {
  const output = new Output();
  output.write('first\r\n');
  for (let count = 0; count < 100; count++) output.write('y'.repeat(4000));
  expect(output.end()).toBe(`first\n${'y'.repeat(400_000)}`);
});

test('an escape that never ends hides nothing', () => {
  const output = new Output();
  output.write('\x1b]open');
  output.write('\r\nnext line');
  expect(output.end()).toBe('open\nnext line');
});

test('the live view of a flood is thinned, and says so', () => {
  let live = '';
  const output = new Output((text) => (live += text));
  for (let count = 0; count < 2500; count++) output.write('y'.repeat(4000));
  expect(live).toContain('too fast to show');
  expect(live.length).toBeLessThan(5_000_000);
});
