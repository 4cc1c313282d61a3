import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { annotatedDocx, docx, pdf, png, pptx, xlsx, zip } from '../testing/documents';
import { serve } from '../testing/web-server';
import { put, workbench } from '../testing/workbench';
import { createWebFetchTool } from '../web-fetch';

const read = (path: string, bytes: string | Buffer) => workbench({ [path]: bytes }).text('read_file', { path });
const unnumbered = (text: string) => text.replaceAll(/^\d+\t/gm, '');
const LOCKED = `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<${'ab'.repeat(32)}>/U<${'cd'.repeat(32)}>>>/ID[<01><01>]`;

test.each([
  ['a.pdf', pdf(['Total 42', '']), '[Page 1]\nTotal 42\n\n[Page 2]\n[No text. It may be a scan.]'],
  ['no-extension', pdf(['請求書']), '[Page 1]\n請求書'],
  ['a.DOCX', docx('Invoice', 'Zoë owes 42'), 'Invoice\n\nZoë owes 42'],
  [
    'notes.docx',
    annotatedDocx('Pay 42', 'Too much', 'IBAN 7'),
    'Pay 42 (Comment: Too much)\n\n[Header or footer] IBAN 7',
  ],
  ['empty.docx', docx(), '[It holds no text.]'],
  ['a.pptx', pptx('Plan', 'Risks'), '# Slide 1\n\nPlan\n\n# Slide 2\n\nRisks'],
  ['pointer.docx', 'version 1\noid sha256:0', 'version 1\noid sha256:0'],
])('reads %s', async (path, bytes, expected) => {
  expect(unnumbered(await read(path, bytes))).toBe(expected);
});

test('sheets are named, and a value stays in its column', async () => {
  const sheets = {
    Sales: [
      ['Item', 'Qty', 'Price'],
      ['Pear', null, 1.5],
    ],
    Costs: [['Rent', 900, '=B1+1']],
  };
  expect(await read('a.xlsx', xlsx(sheets))).toMatch(
    /Sheet: Sales[^]*\| Pear \| +\| 1\.5 \|[^]*Sheet: Costs[^]*Rent \| 900 \| +\(=B1\+1\)/,
  );
});

test('a document is paged by its numbered lines, and read afresh when it has changed', async () => {
  const { dir, text } = workbench({ 'a.docx': docx('one', 'two', 'three') });
  expect(await text('read_file', { path: 'a.docx', offset: 3, limit: 1 })).toMatch(/^3\ttwo\n.*offset=4/);
  put(dir, { 'a.docx': docx('new') });
  expect(await text('read_file', { path: 'a.docx' })).toBe('1\tnew');
});

test.each([
  ['torn.pdf', () => Buffer.from('%PDF-nonsense'), 'it is damaged'],
  ['noise.pdf', () => Buffer.alloc(100), 'it is damaged'],
  ['locked.pdf', () => pdf(['secret'], { trailer: LOCKED }), 'it is encrypted'],
  ['torn.docx', () => docx('text').subarray(0, 300), 'it is damaged'],
  ['other.xlsx', () => zip({ 'a.txt': 'a' }), 'it is damaged'],
  ['old.doc', () => Buffer.from('d0cf11e0a1b11ae1'.padEnd(2048, '0'), 'hex'), "it is in one of Office's formats from"],
  ['bomb.docx', () => zip({ 'word/document.xml': new Uint8Array(201 * 2 ** 20) }), 'it unpacks to over 200 MB'],
])('names what is wrong with %s, and reads the next document', async (path, make, cause) => {
  await expect(read(path, make())).rejects.toThrow(`${path} cannot be read: ${cause}`);
  const next = path.endsWith('.pdf') ? read('b.pdf', pdf([`after ${path}`])) : read('b.docx', docx(`after ${path}`));
  expect(await next).toContain(`after ${path}`);
});

test.each([
  ['a.pdf', pdf(['a']), 'it is over 50 MB'],
  ['a.png', png(), 'is over 3.75 MB'],
])('a huge %s is refused by its size', async (path, bytes, message) => {
  const { dir, call } = workbench({ [path]: bytes });
  truncateSync(join(dir, path), 51 * 2 ** 20);
  await expect(call('read_file', { path })).rejects.toThrow(message);
});

test('an image is known by its bytes, and refused when its end is missing', async () => {
  const { call } = workbench({ 'a.jpg': png(), 'torn.png': png().subarray(0, 50) });
  const images = [{ name: 'a.jpg', mimeType: 'image/png', data: png().toString('base64') }];
  expect(await call('read_file', { path: 'a.jpg' })).toMatchObject({ images });
  await expect(call('read_file', { path: 'torn.png' })).rejects.toThrow('torn.png is a damaged image');
});

async function fetched(path: string, type: string, body: string | Buffer) {
  const site = await serve((response) => response.writeHead(200, { 'content-type': type }).end(body));
  const tool = createWebFetchTool(() => settingsSchema.parse({ web: { allowPrivate: true } }));
  return workbench({}, [tool]).call('web_fetch', { url: site.url + path });
}

const padded = (megabytes: number) =>
  Buffer.concat([
    Buffer.from('%PDF-1.4\n%'),
    Buffer.alloc(megabytes * 2 ** 20, 'a'),
    Buffer.from('\n'),
    pdf(['Total 42']),
  ]);

test.each([
  ['/paper', 'application/octet-stream', padded(6)],
  ['/get?id=1', 'application/vnd.openxmlformats-officedocument.wordprocessingml.document', docx('Total 42')],
  ['/a.xlsx?v=2', 'application/zip', xlsx({ A: [['Total 42']] })],
  ['/a.ipynb', 'text/plain', JSON.stringify({ cells: [{ cell_type: 'raw', source: ['Total ', '42'] }] })],
  ['/view/a.ipynb', 'text/html', '<p>Total 42</p>'],
])('web_fetch reads %s', async (path, type, body) => {
  expect((await fetched(path, type, body)).text).toContain('Total 42');
});

test('web_fetch gives an image as one, and refuses a document that it could read only part of', async () => {
  expect((await fetched('/a', 'image/png', png())).images).toMatchObject([{ data: png().toString('base64') }]);
  await expect(fetched('/a.pdf', 'application/pdf', padded(51))).rejects.toThrow('it is over 50 MB');
});
