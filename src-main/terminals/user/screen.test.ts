import { expect, test } from 'vitest';
import { Screen } from './screen';

async function printed(text: string) {
  const screen = new Screen();
  const typed: string[] = [];
  const held: boolean[] = [];
  screen.connect({ pid: 0, write: (keys) => typed.push(keys), hold: (is) => held.push(is), resize() {}, close() {} });
  screen.print(text);
  await screen.read(0);
  return { screen, typed, held };
}

test('a new reader gets a full-screen program as it stands, with its modes', async () => {
  const { screen } = await printed('before\x1b[?1049h\x1b[?1006h\x1b[5;3Hold\x1b[5;3Hnew');
  const { text, redraws } = await screen.read(null);
  expect(redraws).toEqual(screen.size);
  expect(['\x1b[?1049h', '\x1b[?1006h', 'before', 'new', 'old'].filter((part) => !text.includes(part))).toEqual([
    'old',
  ]);
});

test("a program's question is answered while no window reads", async () => {
  expect((await printed('ab\x1b[6n')).typed).toEqual(['\x1b[1;3R']);
});

test('a flood makes its program wait, and a reader that is behind skips to its end', async () => {
  const flood = `${'line\r\n'.repeat(100_000)}last`;
  const { screen, held } = await printed(flood);
  const { text, end } = await screen.read(0);
  expect([held, end, text.endsWith('last')]).toEqual([[true, false], flood.length, true]);
  expect(text.length).toBeLessThan(flood.length / 10);
});
