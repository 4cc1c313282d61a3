import { chmodSync, linkSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, workbench } from '../testing/workbench';

test('asks, then writes as an undoable change, making the folders', async () => {
  const { dir, call, bytes, approvals, changes } = workbench();
  const result = await call('write_file', { path: './a/b/c.txt', content: 'new\n' });
  expect(result).toEqual({ text: 'Created a/b/c.txt (4 bytes).', detail: { kind: 'write', path: 'a/b/c.txt' } });
  expect(approvals).toEqual([
    { kind: 'change', subject: 'a/b/c.txt', preview: { before: '', after: 'new\n' }, scope: 'write' },
  ]);
  expect(changes).toEqual([['a/b/c.txt']]);
  expect(String(bytes('a/b/c.txt'))).toBe('new\n');
  expect(readdirSync(join(dir, 'a/b'))).toEqual(['c.txt']);
});

test('a refusal or a stop leaves nothing behind', async () => {
  const { dir, context, call, stop } = workbench();
  context.approve = () => Promise.reject(new Error('The user said no.'));
  await expect(call('write_file', { path: 'a/b', content: '' })).rejects.toThrow('said no');
  context.approve = async () => stop.abort(new Error('Stopped'));
  await expect(call('write_file', { path: 'a/b', content: '' })).rejects.toThrow('Stopped');
  expect(readdirSync(dir)).toEqual([]);
});

test('keeps the byte order mark and the line ends', async () => {
  const { call, bytes } = workbench({ a: '\uFEFFone\r\n' });
  await call('write_file', { path: 'a', content: 'two\nthree\n' });
  expect(String(bytes('a'))).toBe('\uFEFFtwo\r\nthree\r\n');
});

test.skipIf(process.platform === 'win32').each([0o600, 0o755])('keeps the mode %d', async (mode) => {
  const { dir, call } = workbench({ a: 'one' });
  chmodSync(join(dir, 'a'), mode);
  await call('write_file', { path: 'a', content: 'two' });
  expect(statSync(join(dir, 'a')).mode & 0o777).toBe(mode);
});

test('does not write through a hard link', async () => {
  const { dir, project, call, bytes } = workbench();
  put(project, { a: 'user' });
  linkSync(join(project, 'a'), join(dir, 'a'));
  await call('write_file', { path: 'a', content: 'mine' });
  expect([String(bytes('a')), readFileSync(join(project, 'a'), 'utf8')]).toEqual(['mine', 'user']);
});

test('does not overwrite what the user saved while it waited, or a binary file', async () => {
  const { dir, context, call, bytes } = workbench({ a: 'one', b: Buffer.from([1, 0, 2]) });
  context.approve = async () => put(dir, { a: 'user' });
  await expect(call('write_file', { path: 'a', content: 'mine' })).rejects.toThrow('changed while');
  await expect(call('write_file', { path: 'b', content: 'mine' })).rejects.toThrow('binary');
  expect([String(bytes('a')), [...bytes('b')]]).toEqual(['user', [1, 0, 2]]);
});
