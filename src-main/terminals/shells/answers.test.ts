import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AnswerFinder } from './answers';
import { ConsoleQueries } from './console-queries';

const TOKEN = '0123456789abcdef01234567';

function cutsOf(text: string) {
  return fc
    .array(fc.nat(text.length))
    .map((places) => [0, ...places.sort((a, b) => a - b)])
    .map((places) => places.map((place, index) => text.slice(place, places[index + 1])));
}

function read(chunks: string[]) {
  const finder = new AnswerFinder(TOKEN, true);
  let [text, held] = ['', ''];
  for (const chunk of chunks) {
    const { before, answer, rest } = finder.split(held + chunk);
    text += before;
    if (answer) return { text, answer };
    held = rest;
  }
  return { text };
}

test.each([
  ['plain', `<${TOKEN}:end:-12:3>`],
  ['wrapped', `<${TOKEN.slice(0, 9)}\r\n${TOKEN.slice(9)}:end:-1\r\n2:3>`],
  ['wrapped on the last row', `<${TOKEN.slice(0, 9)}\r\n\x1b[49;200H${TOKEN.slice(8)}:end:-1\r\n\x1b[49;200H12:3>`],
  ['decorated', `<\x1b[?25l${TOKEN}\x1b]0;a title\x07:end\x1b[m:-12\x1b[50;1H:3\x1b[?25h>`],
])('an answer that a Windows console has %s is found, wherever its chunks are cut', (_, answer) => {
  const property = fc.property(cutsOf(`a < b <0123\r\n${answer}`), (chunks) => {
    expect(read(chunks)).toEqual({ text: 'a < b <0123\r\n', answer: { kind: 'end', code: -12, failedInPipe: 3 } });
  });
  fc.assert(property, { seed: 1 });
});

test("each of a console's queries gets one reply, wherever its chunks are cut", () => {
  const property = fc.property(cutsOf('\x1b[1t\x1b[c\x1b[?9001htext\x1b[6n\x1b[6n[c'), (chunks) => {
    const queries = new ConsoleQueries();
    expect(chunks.map((chunk) => queries.repliesTo(chunk)).join('')).toBe('\x1b[?61c\x1b[50;1R\x1b[50;1R');
  });
  fc.assert(property, { seed: 1 });
});
