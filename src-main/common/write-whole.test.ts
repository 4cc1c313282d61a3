import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeWhole } from './write-whole';

function newFolder() {
  const dir = fs.mkdtempSync(join(tmpdir(), 'muster-write-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }));
  return dir;
}

test.skipIf(process.platform === 'win32')('a link stays a link, and its target keeps its mode', () => {
  const dir = newFolder();
  fs.writeFileSync(join(dir, 'target'), 'old', { mode: 0o700 });
  fs.symlinkSync('target', join(dir, 'link'));
  writeWhole(join(dir, 'link'), 'new');
  expect(fs.readFileSync(join(dir, 'target'), 'utf8')).toBe('new');
  expect(fs.statSync(join(dir, 'target')).mode & 0o777).toBe(0o700);
  expect(fs.readdirSync(dir).sort()).toEqual(['link', 'target']);
});

test.skipIf(process.platform === 'win32')('a file that is read-only is replaced, and stays read-only', () => {
  const path = join(newFolder(), 'file');
  fs.writeFileSync(path, 'old', { mode: 0o444 });
  writeWhole(path, 'new');
  expect([fs.readFileSync(path, 'utf8'), fs.statSync(path).mode & 0o777]).toEqual(['new', 0o444]);
});

test('a write that fails leaves the old content, and no draft', async () => {
  const dir = newFolder();
  fs.writeFileSync(join(dir, 'file'), 'old');
  expect(() => writeWhole(join(dir, 'file'), 42 as never)).toThrow('"data" argument');
  await expect.poll(() => fs.readdirSync(dir)).toEqual(['file']);
  expect(fs.readFileSync(join(dir, 'file'), 'utf8')).toBe('old');
});
