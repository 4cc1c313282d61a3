import fc from 'fast-check';
import { expect, test } from 'vitest';
import { put, workbench } from '../testing/workbench';
import { replaceText } from './replace-text';

const wide = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const latin = (text: string) => Buffer.from(text, 'latin1');

test.each([
  ['CRLF', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny', 'a\r\nx\r\ny\r\nc\r\n'],
  ['LF, given CRLF', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
  ['mixed line ends', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nb\nX\nd', 'a\r\nb\nX\r\nd\n'],
  ['a byte order mark', '\uFEFFa', 'a', 'b', '\uFEFFb'],
  ['dollar signs', 'a.b', '.', "$&$'", "a$&$'b"],
  ['emoji that share a half', '😀', '😀', '😁', '😁'],
  ['UTF-16 LE', wide('é\r\na'), 'a', '字', wide('é\r\n字')],
  ['UTF-16 BE', wide('a b').swap16(), 'a', 'é', wide('é b').swap16()],
  ['half a character in UTF-16 LE', wide('a \uDC00 \uD800'), 'a', 'b', wide('b \uDC00 \uD800')],
  ['half a character in UTF-16 BE', wide('a \uDC00 \uD800').swap16(), 'a', 'b', wide('b \uDC00 \uD800').swap16()],
  ['two byte order marks', '\uFEFF\uFEFFa', 'a', 'b', '\uFEFF\uFEFFb'],
  ['a legacy encoding', latin('café \x81 a1'), 'a1', 'thé', latin('café \x81 thé')],
])('changes only the text asked for, with %s', async (_name, before, oldText, newText, after) => {
  const { call, bytes } = workbench({ file: before });
  await call('edit_file', { path: 'file', oldText, newText });
  expect(bytes('file')).toEqual(Buffer.from(after));
});

test('any edit equals a plain replacement, line ends aside', () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '\r\n') });
  const plain = (value: string) => value.replaceAll('\r\n', '\n');
  fc.assert(
    fc.property(text, text, text, text, text, (head, left, right, tail, newText) => {
      const oldText = `${left}#${right}`;
      const edited = replaceText('file', head + oldText + tail, { oldText: plain(oldText), newText }).text;
      expect(plain(edited)).toBe(plain(head + newText + tail));
      expect(edited.startsWith(head) && edited.endsWith(tail)).toBe(true);
    }),
    { seed: 5 },
  );
});

test.each([
  ['b', 'x', 'more than once (line 2, 3)'],
  ['z', 'x', 'is not in file. Read'],
  ['é b', 'x', 'other spacing'],
  ['é', 'é', 'the same'],
  ['é', '字', 'is not UTF-8'],
])('refuses to turn "%s" into "%s" before it asks', async (oldText, newText, message) => {
  const { call, bytes, approvals } = workbench({ file: latin('é\nb\nb') });
  await expect(call('edit_file', { path: 'file', oldText, newText })).rejects.toThrow(message);
  expect([bytes('file'), approvals]).toEqual([latin('é\nb\nb'), []]);
});

test('keeps what the user saved while it waited', async () => {
  const { dir, context, call, bytes, changes } = workbench({ file: 'a\n' });
  context.approve = async () => put(dir, { file: 'user\na\n' });
  const result = await call('edit_file', { path: 'file', oldText: 'a', newText: 'b' });
  expect(result).toEqual({ text: 'Edited file at line 2.', detail: { kind: 'write', path: 'file' } });
  expect([String(bytes('file')), changes]).toEqual(['user\nb\n', [['file']]]);
});

test('replaceAll changes every match, and the approval says so', async () => {
  const { text, bytes, approvals } = workbench({ file: 'x\naaa\r\naa\nb' });
  const result = await text('edit_file', { path: 'file', oldText: 'aa', newText: 'c\nd', replaceAll: true });
  expect([result, String(bytes('file'))]).toEqual(['Edited file at 2 places from line 2.', 'x\nc\r\nda\r\nc\nd\nb']);
  expect(approvals[0].preview).toEqual({ before: '[every match]\naa', after: '[every match]\nc\nd' });
});

test('replaceAll equals a plain replacement, line ends aside', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\r\n'), maxLength: 40 });
  const part = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 3 });
  fc.assert(
    fc.property(text, part, part, (file, oldText, newText) => {
      const plain = file.replaceAll('\r\n', '\n');
      fc.pre(oldText !== '' && oldText !== newText && plain.includes(oldText));
      const edited = replaceText('file', file, { oldText, newText, replaceAll: true }).text;
      expect(edited.replaceAll('\r\n', '\n')).toBe(plain.replaceAll(oldText, newText));
    }),
    { seed: 5 },
  );
});

test('several edits are made in order, under one approval', async () => {
  const { text, bytes, approvals } = workbench({ file: 'a\nb\nb\n' });
  const edits = [
    { oldText: 'b', newText: 'c', replaceAll: true },
    { oldText: 'a\nc', newText: 'd', replaceAll: null },
  ];
  expect(await text('edit_file', { path: 'file', edits })).toBe('Edited file at 2 places from line 2, line 1.');
  expect(String(bytes('file'))).toBe('d\nc\n');
  expect(approvals.map(({ preview }) => preview.before)).toEqual(['[edit 1, every match]\nb\n[edit 2]\na\nc']);
});

const good = { oldText: 'a', newText: 'x' };
test.each([
  [{ edits: [good, { oldText: 'z', newText: 'y' }] }, 'Edit 2 of 2 failed, so none was made. oldText is not in file'],
  [{ edits: [{ ...good, all: true }] }, 'edits.0: Unrecognized key: "all"'],
  [{ ...good, edits: [good] }, 'either oldText and newText, or edits'],
  [{ oldText: 'a' }, 'either oldText and newText, or edits'],
  [{ oldText: '1\ta\n2\tb', newText: 'x' }, "holds read_file's line numbers"],
  [{ oldText: 'a\n2\tb', newText: 'x' }, "holds read_file's line numbers"],
])('changes nothing for %j', async (args, message) => {
  const { call, bytes } = workbench({ file: 'a\nb\n' });
  await expect(call('edit_file', { path: 'file', ...args })).rejects.toThrow(message);
  expect(String(bytes('file'))).toBe('a\nb\n');
});

test.each([
  ['10\u00A0kg net', '10 kg net', '10 kg gross', '10\u00A0kg gross', 'U+00A0 (no-break space)'],
  ['say \u201Chi\u201D', 'say "hi"', 'say "bye"', 'say \u201Cbye\u201D', 'U+201C (curly quote)'],
  ['1\u20132 days', '1-2 days', '1-2 weeks', '1\u20132 weeks', 'U+2013 (dash)'],
  ["it's old", 'it\u2019s old', 'it\u2019s new', "it's new", "U+0027 (')"],
])(
  'an edit of "%s" works with look-alikes, and keeps those that it leaves',
  async (file, oldText, newText, after, name) => {
    const { text, bytes } = workbench({ file });
    expect(await text('edit_file', { path: 'file', oldText, newText })).toContain(`although line 1 has ${name} where`);
    expect(String(bytes('file'))).toBe(after);
  },
);

test('an exact match outranks a look-alike, and two look-alikes are ambiguous', () => {
  const edit = { oldText: 'a b', newText: 'c' };
  expect(replaceText('file', 'a\u00A0b a b', edit).text).toBe('a\u00A0b c');
  expect(() => replaceText('file', 'a\u00A0b a\u2009b', edit)).toThrow('more than once');
});

test.each([
  ['x\nzero\u200Bwidth', 'zerowidth', 'line 2 has U+200B (invisible character) where oldText has U+0077 (w)'],
  ['cafe\u0301 noir', 'caf\u00E9 noir', 'has U+0065 (e) where oldText has U+00E9'],
  ['e\u0301cole', '\u00E9cole', 'begins with U+00E9'],
  ['wait\u2026', 'wait...', 'has U+2026 (\u2026)'],
  ['if:\n\tgo', 'if:\n  go', 'line 2 has U+0009 (tab) where oldText has U+0020 (space)'],
  ['the hidden p\u0430ssword', 'the hidden password', 'has U+0430'],
])('a near miss in %j names the character', (file, oldText, message) => {
  expect(() => replaceText('file', file, { oldText, newText: 'x' })).toThrow(message);
});
