import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PathIndex } from './path-index';
import { findFile, previewOf } from './project-files';
import { reportHtml } from './report-html';
import { reasonNotToOpen } from './safe-to-open';

const posix = process.platform !== 'win32';

/** A plain folder, with a sibling whose name begins the same way. */
function project(files: Record<string, string | Buffer>) {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'muster-files-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const dir = join(root, 'shop');
  for (const [path, content] of Object.entries({ '../shop-private/key.svg': '<svg/>', ...files })) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

test('only a plain file whose real path is in the project is found', async () => {
  const dir = project({ 'src/a.ts': '', '..b.txt': '' });
  for (const path of ['src/a.ts', './src/../src/a.ts', join(dir, 'src/a.ts')])
    expect((await findFile(dir, path)).path).toBe('src/a.ts');
  expect((await findFile(dir, '..b.txt')).path).toBe('..b.txt');

  symlinkSync(`${dir}-private`, join(dir, 'door'), 'junction');
  for (const path of ['../shop-private/key.svg', `${dir}-private/key.svg`, 'door/key.svg', '../nothing'])
    await expect(findFile(dir, path)).rejects.toThrow('leads outside this project');
  await expect(findFile(dir, 'src')).rejects.toThrow('not a plain file');
  for (const path of ['gone.ts', 'a\0b']) await expect(findFile(dir, path)).rejects.toThrow('is not in the project');
});

test('documents may be opened, and nothing that could run, by its name, content, mode or target', async () => {
  const documents = ['a.md', 'B.PDF', 'c.ts', 'd.csv'];
  const runnable =
    'a.sh a.BAT a.js a.py a.command a.desktop a.lnk a.url a.jar a.html a.svg a.docm a.txt.exe bare'.split(' ');
  const disguised = { 'script.txt': '#!/bin/sh', 'elf.png': '\x7fELF', 'launcher.ini': '\n[Desktop Entry]\nExec=x' };
  const dir = project({ ...Object.fromEntries([...documents, ...runnable].map((name) => [name, 'x'])), ...disguised });
  const reason = async (path: string) => reasonNotToOpen(await findFile(dir, path));

  for (const name of documents) expect(await reason(name), name).toBeNull();
  for (const name of runnable) expect(await reason(name), name).toContain('of this kind');
  for (const name of Object.keys(disguised)) expect(await reason(name), name).toContain('holds a program');
  if (!posix) return;
  writeFileSync(join(dir, 'marked.txt'), 'x', { mode: 0o700 });
  expect(await reason('marked.txt')).toContain('executable');
  symlinkSync('a.command', join(dir, 'notes.txt'));
  expect(await reason('notes.txt')).toContain('of this kind');
});

test('a preview goes by the content, and a long text is cut between characters', async () => {
  const files = {
    'pic.txt': 'GIF89a',
    'a.bin': '\0',
    empty: '',
    'wide.txt': Buffer.from('\ufeffZoë', 'utf16le'),
    long: '€'.repeat(800_000),
  };
  const dir = project(files);
  const [image, binary, empty, wide, long] = await Promise.all(
    Object.keys(files).map(async (path) => previewOf(await findFile(dir, path))),
  );
  expect([image, binary, empty, wide]).toMatchObject([
    { mimeType: 'image/gif' },
    { kind: 'none' },
    { text: '' },
    { text: 'Zoë' },
  ]);
  expect(long).toMatchObject({ cut: true, text: '€'.repeat(Math.floor(2 ** 21 / 3)) });
});

test("a printed report holds no HTML of the writer's, and no image from outside the project", async () => {
  const source = [
    '<iframe src="x"></iframe>',
    'Inline <script> <img src=x onerror=y <b>bold</b>',
    '[run](javascript:x) [web](https://example.com/"x)',
    '![own](<my chart.svg>) ![key](../../shop-private/key.svg) ![far](https://example.com/a.png)',
  ];
  const dir = project({ 'docs/r.md': source.join('\n\n'), 'docs/my chart.svg': '<svg/>', 'a.txt': '' });
  const html = await reportHtml(dir, await findFile(dir, 'docs/r.md'));
  expect(html.split('</style>')[1]!.match(/<(?!\/|p>|pre>)[^>]*>/g)).toEqual([
    '<a href="https://example.com/&#34;x">',
    `<img src="data:image/svg+xml;base64,${btoa('<svg/>')}" alt="own">`,
  ]);
  await expect(reportHtml(dir, await findFile(dir, 'a.txt'))).rejects.toThrow('not Markdown');
});

test('paths complete without git, best first, leave out what is ignored, and take in new files', async () => {
  const names = [
    'src/cart.ts',
    'src/deep/cart-view.ts',
    'src/shopping-cart.ts',
    'cart/index.ts',
    'built/cart.js',
    'README.md',
  ];
  const dir = project({ '.gitignore': 'built\n', ...Object.fromEntries(names.map((name) => [name, ''])) });
  const index = new PathIndex();
  expect(await index.complete(dir, 'Cart')).toEqual([
    'cart/',
    'src/cart.ts',
    'src/deep/cart-view.ts',
    'cart/index.ts',
    'src/shopping-cart.ts',
  ]);
  expect((await index.complete(dir, '')).slice(0, 4)).toEqual(['cart/', 'src/', 'README.md', '.gitignore']);
  expect(await index.complete(dir, 'src/')).toEqual([
    'src/deep/',
    'src/cart.ts',
    'src/shopping-cart.ts',
    'src/deep/cart-view.ts',
  ]);
  expect(await index.complete(dir, 'dpview')).toEqual(['src/deep/cart-view.ts']);
  writeFileSync(join(dir, 'zebra.ts'), '');
  await expect.poll(() => index.complete(dir, 'zebra'), { timeout: 20_000, interval: 250 }).toEqual(['zebra.ts']);
});
