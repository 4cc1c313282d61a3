import { parseOffice } from 'officeparser';
import { expect, test } from 'vitest';
import type { DocumentKind } from '../../../src-shared/file-kinds';
import { docx, docxOfXml, pptx, xlsx } from '../testing/documents';
import { readDocument } from './read-document';

const read = (kind: DocumentKind, bytes: Buffer) =>
  readDocument({ name: 'a', kind, bytes }, new AbortController().signal);
const run = (text: string, format = '') => `<w:r><w:rPr>${format}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
const styled = (style: string, text: string) => `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr>${run(text)}</w:p>`;

test('raised, lowered and struck-out text is marked', async () => {
  const [raised, lowered] = ['superscript', 'subscript'].map((way) => `<w:vertAlign w:val="${way}"/>`);
  const runs = [
    run('10'),
    run('-', raised),
    run('3', raised),
    run(' H'),
    run('2', lowered),
    run('O '),
    run('50', '<w:strike/>'),
    run(' 40'),
  ];
  expect(await read('docx', docxOfXml(`<w:p>${runs.join('')}</w:p>`))).toBe('10<sup>-3</sup> H<sub>2</sub>O ~~50~~ 40');
});

test('paragraphs in a list style have their numbers and bullets', async () => {
  const body = styled('ListNumber', 'one') + styled('ListBullet2', 'aside') + styled('ListNumber', 'two');
  expect(await read('docx', docxOfXml(body))).toBe('1. one\n\n- aside\n\n2. two');
});

test.each(['xlsx', 'ods'] as const)('every cell of an .%s can be cited', async (kind) => {
  const source = xlsx({ A: [[], [null, null, 1, 2], [], [null, null, null, null, null, 3]] });
  const bytes =
    kind === 'xlsx' ? source : Buffer.from((await (await parseOffice(source, { fileType: 'xlsx' })).to('ods')).value);
  expect((await read(kind, bytes))?.replaceAll(/ +/g, ' ')).toContain(
    '| Row | C | D | F |\n| --- | --- | --- | --- |\n| 2 | 1 | 2 | |\n| 4 | | | 3 |',
  );
});

test.each([String.raw`a*b _c_ <tag> 5$ [x] ~y \\host\* &lt; == {z}`, '# 1', '1. a', '---'])(
  '%s is read as written',
  async (text) => {
    const xml = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    expect(await read('docx', docx(xml))).toBe(text);
    expect(await read('pptx', pptx(xml))).toBe(`# Slide 1\n\n${text}`);
    expect(await read('xlsx', xlsx({ A: [[xml]] }))).toContain(`| 1 | ${text} |`);
  },
);

test('a formula is read as written, and a bar does not end its cell', async () => {
  expect(await read('xlsx', xlsx({ A: [['a|b', '=$C$2*2']] }))).toMatch(/\| a\\\|b \| +\(=\$C\$2\*2\) \|/);
});

test('an equation keeps its backslashes', async () => {
  const math = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"';
  const body = `<w:p><m:oMath ${math}><m:r><m:t>5%</m:t></m:r></m:oMath></w:p>`;
  expect(await read('docx', docxOfXml(body))).toBe(String.raw`$5\%$`);
});
