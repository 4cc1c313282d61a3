import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, type Files, repository, world, write } from '../../worktrees/testing/world';
import { projectFiles } from '../local';

const reach = { only: null };

function filesOn(platform: NodeJS.Platform, ignored: Files = {}) {
  const { dir, open } = world('app-home', platform);
  repository(dir, { 'src/a.ts': 'a', '.gitignore': '.env\n' });
  write(dir, ignored);
  const files = projectFiles(open(), { hidden: [join(dir, '.ssh')], withholdsSecrets: true });
  return {
    dir,
    files,
    read: (path: string) => files.read({ path, purpose: 'read', reach, length: 100 }),
    put: async (path: string) => {
      const approved = await files.resolve({ path, purpose: 'write', reach });
      await files.write({ path, approved, bytes: Buffer.from('new'), reach });
    },
  };
}

test('on Windows a path or a pattern may have backslashes', async () => {
  const { dir, files, read, put } = filesOn('win32');
  expect((await read('src\\a.ts')).path).toBe('src/a.ts');
  await put('src\\deep\\b.ts');
  expect(contents(dir)['src/deep/b.ts']).toBe('new');
  const { paths } = await files.list({ pattern: 'src\\**\\*.ts', limit: 9, reach }, new AbortController().signal);
  expect(paths).toEqual(['src/a.ts', 'src/deep/b.ts']);
  await expect(put('..\\beside.txt')).rejects.toThrow('is outside your folder');
  await expect(put('GIT~1\\config')).rejects.toThrow('is in a .git folder');
});

test('on Windows the file tools refuse a device, a stream, a trailing dot and a read-only file', async () => {
  const { dir, read, put } = filesOn('win32', { '.env': 'TOKEN=1' });
  const before = contents(dir);
  await expect(put('src/nul')).rejects.toThrow('src/nul cannot be used: Windows keeps the name nul for a device.');
  await expect(read('.env::$DATA')).rejects.toThrow('a name cannot hold :');
  await expect(read('.env.')).rejects.toThrow('cannot end in a dot or a space');
  chmodSync(join(dir, 'src/a.ts'), 0o444);
  await expect(put('src/a.ts')).rejects.toThrow('Cannot write src/a.ts: it is marked read-only');
  expect(contents(dir)).toEqual(before);
});

test('the guards hold for a name in another letter case, even of a folder that is not there yet', async () => {
  const { put } = filesOn('darwin');
  await expect(put('.SSH/config')).rejects.toThrow('is hidden from you');
  await expect(put('.GIT/config')).rejects.toThrow('is in a .git folder');
});
