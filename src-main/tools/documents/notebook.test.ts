import { expect, test } from 'vitest';
import { workbench } from '../testing/workbench';

const path = 'n.ipynb';
const code = (id: string, source: string[], outputs: object[] = []) => ({
  cell_type: 'code',
  execution_count: 1,
  id,
  metadata: {},
  outputs,
  source,
});
const PICTURE = 'QUJD'.repeat(40_000);
const CELLS = [
  {
    cell_type: 'markdown',
    id: 'a',
    metadata: {},
    source: `# Title\n![](data:image/png;base64,${PICTURE})`,
    attachments: { 'map.png': {} },
  },
  code(
    'b',
    ['x = "old"\n', 'draw(x)'],
    [{ output_type: 'display_data', data: { 'image/png': PICTURE, 'text/plain': ['<Figure>'] } }],
  ),
  code(
    'c',
    ['train(x)'],
    [
      { output_type: 'stream', text: Array(9000).fill('epoch\n') },
      { output_type: 'error', ename: 'KeyError', evalue: 'k', traceback: ['\u001B[31mKeyError\u001B[0m: k'] },
    ],
  ),
  code('d', ['LAST = 1']),
];
/** As Jupyter writes it, with a number and an escape that parsing and writing again would change. */
const BOOK =
  `${JSON.stringify({ cells: CELLS, metadata: { zoom: 7, by: 'é' }, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`
    .replace('"zoom": 7', '"zoom": 7.0')
    .replace('é', '\\u00e9');

async function edit(args: object, book = BOOK) {
  const { text, bytes } = workbench({ [path]: book });
  const result = await text('edit_file', { path, ...args });
  return { result, json: String(bytes(path)) };
}

test('one read shows every cell, names the pictures and shortens long output', async () => {
  const page = (await workbench({ [path]: BOOK }).text('read_file', { path })).replaceAll(/^\d+\t/gm, '');
  expect(page).toContain('[Cell 1: markdown]\n# Title\n![](data:image/png;base64,…)\n[Picture: map.png]');
  expect(page).toContain('[Cell 2: code]\nx = "old"\ndraw(x)\n[Picture: image/png]\n[Output]\n<Figure>');
  expect(page).toMatch(/characters of output cut[^]*\[Error\]\nKeyError: k\n\n\[Cell 4: code\]\nLAST = 1$/);
});

test.each([
  ['as Jupyter writes it', (json: string) => json],
  ['with CRLF', (json: string) => json.replaceAll('\n', '\r\n')],
])('an edit of the source as it was shown changes only those lines, %s', async (_name, saved) => {
  const { result, json } = await edit({ oldText: '"old"\ndraw(', newText: '"new"\nplot(' }, saved(BOOK));
  expect(result).toBe('Edited n.ipynb at cell 2.');
  expect(json).toBe(saved(BOOK.replace('\\"old\\"', '\\"new\\"').replace('draw(', 'plot(')));
});

test('cells are added and removed, and replaceAll reaches every cell', async () => {
  const edits = [
    { oldText: '(x)', newText: '(y)', replaceAll: true },
    { oldText: 'train(y)', newText: 'train(y)\n[New markdown cell]\n## Score\n[New code cell]\na\nb' },
    { oldText: 'LAST = 1', newText: '' },
  ];
  const { json } = await edit({ edits });
  const { cells } = JSON.parse(json);
  const id = expect.stringMatching(/^\w{8}$/);
  expect(cells.slice(1)).toEqual([
    { ...CELLS[1], source: ['x = "old"\n', 'draw(y)'] },
    { ...CELLS[2], source: ['train(y)'] },
    { cell_type: 'markdown', id, metadata: {}, source: ['## Score'] },
    { cell_type: 'code', execution_count: null, id, metadata: {}, outputs: [], source: ['a\n', 'b'] },
  ]);
  expect(json.split('\n "metadata"')[0]).toBe(`${JSON.stringify({ cells }, null, 1).slice(0, -2)},`);
});

test('text that no cell holds is edited in the JSON', async () => {
  expect((await edit({ oldText: '"zoom": 7.0', newText: '"zoom": 8' })).json).toBe(BOOK.replace('7.0', '8'));
});

test.each([
  ['edit_file', { oldText: '(x)', newText: '(y)' }, 'more than once (cell 2, 3)'],
  ['edit_file', { oldText: '[Cell 4: code]\nLAST = 1', newText: 'a' }, 'is in no cell'],
  ['edit_file', { oldText: '9\tLAST = 1', newText: 'a' }, 'line numbers'],
  ['edit_file', { oldText: '"zoom": 7.0', newText: '"zoom' }, 'without valid notebook JSON'],
  ['write_file', { content: '[Cell 1: code]\nx = 1' }, 'without valid notebook JSON'],
])('%s with %j leaves the notebook as it is', async (tool, args, message) => {
  const { call, bytes } = workbench({ [path]: BOOK });
  await expect(call(tool, { path, ...args })).rejects.toThrow(message);
  expect(String(bytes(path))).toBe(BOOK);
});

test('a broken notebook is shown as text, and can be mended', async () => {
  const broken = '{"cells": [\n<<<<<<< ours\n]}';
  expect(await workbench({ [path]: broken }).text('read_file', { path })).toMatch(
    /^\[Not a valid notebook[^]*2\t<<<<<<</,
  );
  expect((await edit({ oldText: '<<<<<<< ours\n', newText: '' }, broken)).json).toBe('{"cells": [\n]}');
});
