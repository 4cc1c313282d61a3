import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import type { FileOperations } from '../../workspaces/file-operations';
import { overWire } from '../../workspaces/testing/over-wire';
import { docx, png } from '../testing/documents';
import { workbench } from '../testing/workbench';

/** The file tools on a workspace whose files are only in memory, under a path that this machine does not have. */
function elsewhere(given: Record<string, string | Uint8Array>) {
  const bench = workbench();
  const project = join(bench.root, 'nowhere');
  const stored = new Map(Object.entries(given).map(([path, content]) => [path, Buffer.from(content)]));
  const inMemory: FileOperations = {
    project,
    resolve: async ({ path }) => posix.normalize(path),
    async read({ path: given, offset = 0, length }) {
      const path = posix.normalize(given);
      const whole = stored.get(path);
      return { path, content: whole ? { size: whole.length, bytes: whole.subarray(offset, offset + length) } : null };
    },
    write: async ({ approved, bytes }) => void stored.set(approved, Buffer.from(bytes)),
    async list({ pattern }) {
      const paths = [...stored.keys()].filter((path) => posix.matchesGlob(path, pattern));
      return { paths, total: paths.length, ignored: 'none' };
    },
    search: async ({ pattern }) =>
      [...stored].flatMap(([path, bytes]) =>
        bytes.includes(pattern) ? { path, number: 1, rest: `:1:${bytes.toString()}` } : [],
      ),
    git: async (args) => args.join(' '),
  };
  const { files, trips } = overWire(inMemory);
  bench.context.folder = async () => ({ files, reach: { only: null } });
  return { ...bench, project, stored, trips };
}

test.each([
  ['read_file', { path: './src/a.ts' }, '1\tone', ['read']],
  ['glob', { pattern: 'src/*.ts' }, 'src/a.ts', ['list']],
  ['grep', { pattern: 'one' }, 'src/a.ts:1:one', ['search']],
  ['git_read', { command: 'status' }, 'status --short --branch', ['git']],
  ['git_read', { command: 'diff', path: './src' }, 'diff -- src', ['resolve', 'git']],
])('%s %j needs no local folder', async (name, args, expected, operations) => {
  const { text, trips } = elsewhere({ 'src/a.ts': 'one' });
  expect(await text(name, args)).toBe(expected);
  expect(trips).toEqual(operations);
});

test('writing and editing need no local folder, and make none', async () => {
  const { call, stored, project } = elsewhere({ wide: Buffer.from('\uFEFFone', 'utf16le') });
  await call('write_file', { path: 'new/b.ts', content: 'two' });
  await call('edit_file', { path: 'wide', oldText: 'one', newText: 'three' });
  expect(Object.fromEntries(stored)).toEqual({
    'new/b.ts': Buffer.from('two'),
    wide: Buffer.from('\uFEFFthree', 'utf16le'),
  });
  expect(existsSync(project)).toBe(false);
});

test('images, documents and files of many parts need no local folder', async () => {
  const lines = (count: number) => `${`${'é'.repeat(512)}\n`.repeat(count)}last`;
  const image = png();
  const { call, text } = elsewhere({
    'a.png': image,
    'a.docx': docx('Words'),
    long: lines(2000),
    huge: lines(17_000),
  });
  expect((await call('read_file', { path: 'a.png' })).images).toMatchObject([
    { data: Buffer.from(image).toString('base64') },
  ]);
  expect(await text('read_file', { path: 'a.docx' })).toContain('Words');
  expect(await text('read_file', { path: 'long', offset: 2001 })).toBe('2001\tlast');
  expect(await text('read_file', { path: 'huge', offset: 17_001 })).toBe('17001\tlast');
});
