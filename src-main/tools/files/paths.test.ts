import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { put, workbench } from '../testing/workbench';

const EVERY_TOOL: [string, (path: string) => object][] = [
  ['read_file', (path) => ({ path })],
  ['grep', (path) => ({ pattern: 'user', path })],
  ['glob', (path) => ({ pattern: `${path}/*` })],
  ['git_read', (path) => ({ command: 'diff', path })],
  ['write_file', (path) => ({ path, content: 'mine' })],
  ['edit_file', (path) => ({ path, oldText: 'user', newText: 'mine' })],
];

describe.each(EVERY_TOOL)('%s', (name, args) => {
  test('refuses every way out of the folder, and names the right path', async () => {
    const { dir, root, project, call, approvals } = workbench();
    put(project, { 'src/a.ts': 'user' });
    symlinkSync(project, join(dir, 'folder-link'));
    symlinkSync('../project/src/a.ts', join(dir, 'file-link'));
    symlinkSync(join(project, 'src/new.ts'), join(dir, 'dangling'));
    for (const path of [join(project, 'src/a.ts'), '../project/src/a.ts', 'folder-link/src/a.ts', 'file-link']) {
      await expect(call(name, args(path))).rejects.toThrow(/outside your folder.*use the path src\/a\.ts$/);
    }
    await expect(call(name, args('dangling'))).rejects.toThrow('use the path src/new.ts');
    for (const path of [join(root, 'work-2/a'), '~/a']) {
      await expect(call(name, args(path))).rejects.toThrow(`Use a path relative to ${dir}`);
    }
    expect(readdirSync(join(project, 'src'))).toEqual(['a.ts']);
    expect(readFileSync(join(project, 'src/a.ts'), 'utf8')).toBe('user');
    expect(approvals).toEqual([]);
  });
});

test('absolute paths and links that stay inside work, and a link stays a link', async () => {
  const { dir, root, call, text, bytes } = workbench({ 'a.txt': 'one', '..b': 'dots' });
  symlinkSync('a.txt', join(dir, 'link'));
  symlinkSync(dir, join(root, 'alias'));
  expect(await text('read_file', { path: join(root, 'alias/..b') })).toBe('1\tdots');
  const { detail } = await call('write_file', { path: join(dir, 'link'), content: 'two' });
  expect(detail).toEqual({ kind: 'write', path: 'a.txt' });
  expect(String(bytes('a.txt'))).toBe('two');
});

test('a folder that has itself been swapped for a link leads nowhere', async () => {
  const { dir, project, call } = workbench({ 'a.txt': 'mine' });
  put(project, { 'a.txt': 'user' });
  renameSync(dir, `${dir}-moved`);
  symlinkSync(project, dir);
  await expect(call('read_file', { path: 'a.txt' })).rejects.toThrow('outside your folder');
  await expect(call('write_file', { path: 'a.txt', content: 'mine' })).rejects.toThrow('outside your folder');
  expect(readFileSync(join(project, 'a.txt'), 'utf8')).toBe('user');
});

test('a loop of links is an error', async () => {
  const { dir, call } = workbench();
  symlinkSync('loop', join(dir, 'loop'));
  await expect(call('read_file', { path: 'loop' })).rejects.toThrow('a loop of links');
});

test('nothing is written in any .git', async () => {
  const { dir, call } = workbench({ '.git/config': '' });
  symlinkSync('.git', join(dir, 'meta'));
  for (const path of ['.git/hooks/pre-commit', 'lib/.git', '.GIT/config', 'meta/config', '.git./config', 'GIT~1/x']) {
    await expect(call('write_file', { path, content: 'x' })).rejects.toThrow('in a .git folder');
  }
  expect((await call('write_file', { path: '.github/.gitkeep', content: '' })).text).toContain('Created');
});

test('a folder that becomes a link after the check is not written through', async () => {
  const { dir, project, context, call } = workbench({ 'src/a.ts': '' });
  context.approve = async () => {
    renameSync(join(dir, 'src'), join(dir, 'old'));
    symlinkSync(project, join(dir, 'src'));
  };
  await expect(call('write_file', { path: 'src/deep/b.ts', content: 'x' })).rejects.toThrow('outside your folder');
  expect(readdirSync(project)).toEqual([]);
});

test.each([
  ['write_file', { path: 'src/a.ts', content: 'new' }],
  ['edit_file', { path: 'src/a.ts', oldText: 'old', newText: 'new' }],
])('%s changes no other file than the one that was approved', async (name, args) => {
  const { dir, context, call, bytes } = workbench({ 'src/a.ts': 'old', 'other/a.ts': 'old' });
  context.approve = async () => {
    renameSync(join(dir, 'src'), join(dir, 'aside'));
    symlinkSync('other', join(dir, 'src'));
  };
  await expect(call(name, args)).rejects.toThrow('src/a.ts moved');
  expect(String(bytes('other/a.ts'))).toBe('old');
});

test('a borrowed dependency folder is read as the terminal sees it, and never written', async () => {
  const { dir, project, folder, call, text } = workbench({ '.gitignore': 'node_modules', 'packages/ui/a.js': 'mine' });
  put(project, { 'node_modules/dep/a.js': 'dep', 'packages/ui/a.js': 'user' });
  const [source, target] = [join(project, 'node_modules'), join(dir, 'node_modules')];
  symlinkSync('../packages/ui', join(source, 'ui'));
  mkdirSync(target);
  folder.borrowed = [{ target, isDependency: true, view: async () => ({ path: source, takesWrites: true }) }];

  expect(await text('read_file', { path: 'node_modules/dep/a.js' })).toBe('1\tdep');
  expect(await text('read_file', { path: 'node_modules/ui/a.js' })).toBe('1\tmine');
  expect(await text('grep', { pattern: 'dep', path: 'node_modules' })).toBe('node_modules/dep/a.js:1:dep');
  expect(await text('glob', { pattern: 'node_modules/dep/*.js' })).toBe('node_modules/dep/a.js');
  await expect(call('write_file', { path: 'node_modules/dep/a.js', content: 'x' })).rejects.toThrow('borrowed');
});

test("where the terminal shows the copy at the project's path, that path and links to it mean the copy", async () => {
  const { dir, project, folder, text } = workbench({ 'a.txt': 'mine' });
  put(project, { 'a.txt': 'user' });
  symlinkSync(join(project, 'a.txt'), join(dir, 'link'));
  folder.seenAt = project;
  for (const path of [join(project, 'a.txt'), 'link']) expect(await text('read_file', { path })).toBe('1\tmine');
  expect(await text('write_file', { path: join(project, 'b.txt'), content: 'b' })).toContain('Created b.txt');
  expect(readdirSync(project)).toEqual(['a.txt']);
});

test('a sealed run reaches only its files, with every tool', async () => {
  const { reach, call, text } = workbench({ 'in/mail.txt': 'word', 'in/secret.txt': 'word' });
  reach.only = ['in/mail.txt'];
  expect(await text('read_file', { path: './in/mail.txt' })).toBe('1\tword');
  expect(await text('grep', { pattern: 'word' })).toBe('in/mail.txt:1:word');
  expect(await text('glob', { pattern: '*.txt' })).toBe('in/mail.txt');
  for (const [name, args] of [
    ['read_file', { path: 'in/secret.txt' }],
    ['grep', { pattern: 'word', path: 'in/secret.txt' }],
    ['grep', { pattern: 'word', path: 'in' }],
    ['git_read', { command: 'status' }],
    ['write_file', { path: 'in/mail.txt', content: '' }],
    ['edit_file', { path: 'in/mail.txt', oldText: 'word', newText: '' }],
    ['terminal', { command: 'ls' }],
  ] as const) {
    await expect(call(name, args)).rejects.toThrow('can only read these files: in/mail.txt');
  }
});

test.skipIf(process.platform === 'win32')('a pipe is refused or passed over, and never waited on', async () => {
  const { dir, call, text } = workbench({ 'a.txt': 'user' });
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  for (const [name, args] of EVERY_TOOL.filter(([name]) => name !== 'git_read')) {
    await expect(call(name, args('pipe'))).rejects.toThrow('not a regular file');
  }
  expect(await text('grep', { pattern: 'user' })).toBe('a.txt:1:user');
});
