import { expect, test } from 'vitest';
import { decodeStart, decodeText } from './decode-text';

const utf32 = (text: string) => Buffer.from(Uint32Array.from(text, (letter) => letter.codePointAt(0)!).buffer);
const UNICODE = Object.entries({
  'UTF-8': (text: string) => Buffer.from(text),
  'UTF-16 LE': (text: string) => Buffer.from(text, 'utf16le'),
  'UTF-16 BE': (text: string) => Buffer.from(text, 'utf16le').swap16(),
  'UTF-32 LE': utf32,
  'UTF-32 BE': (text: string) => utf32(text).swap32(),
});

test.each(UNICODE)('%s is read with or without its mark, however short or far from ASCII', (_name, encode) => {
  for (const text of ['', '{}', 'Zoë\r\n', `# ${'请检查一下代码😀'.repeat(50)}`, `${'a'.repeat(250_000)}é`]) {
    expect(decodeText(encode(text))).toBe(text);
    expect(decodeText(encode(`\uFEFF${text}`))).toBe(text);
  }
});

test.each([
  ['caf\xe9;1', 'café;1'],
  ['Gr\xfc\xdfe \x96 \x80', 'Grüße – €'],
  ['\xef\xbb\xbf---\ncaf\xe9', '---\ncafé'],
])('bytes that are not UTF-8 are read as Windows-1252: %j', (bytes, text) => {
  expect(decodeText(Buffer.from(bytes, 'latin1'))).toBe(text);
});

test('the start of a file is read wherever it was cut', () => {
  const bytes = Buffer.from('Zoë 字😀');
  const starts = [0, 1, 2, 3, 4, 5].map((missing) => decodeStart(bytes.subarray(0, bytes.length - missing)));
  expect(starts).toEqual(['Zoë 字😀', 'Zoë 字', 'Zoë 字', 'Zoë 字', 'Zoë 字', 'Zoë ']);
  expect(decodeStart(Buffer.from('café;1', 'latin1'))).toBe('café;1');
});
