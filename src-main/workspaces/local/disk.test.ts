import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, workbench } from '../../tools/testing/workbench';
import { readPart, replaceFile } from './disk';

test('a folder that has become a link since its path was resolved is neither read nor written through', async () => {
  const { dir, project } = workbench();
  put(project, { 'a.ts': 'user' });
  symlinkSync(project, join(dir, 'src'));
  const resolved = (path: string) => ({ path, real: join(dir, path) });
  await expect(readPart(resolved('src/a.ts'), 0, 10)).rejects.toThrow('moved');
  for (const path of ['src/b.ts', 'src/deep/b.ts'])
    await expect(replaceFile(resolved(path), Buffer.from('mine'))).rejects.toThrow('moved');
  expect(readdirSync(project)).toEqual(['a.ts']);
});
