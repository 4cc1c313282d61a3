import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../app.ts';
import { muster } from '../helpers/command-line.ts';

test('a folder is copied only once a message is begun, and a damaged database is named and left alone', async ({
  launch,
}) => {
  const app = await launch({
    settings: { delegation: { maxConcurrent: 1 } },
    files: { '.gitignore': '.env\n', '.env': 'KEY=1' },
  });
  const found = (pattern: RegExp) =>
    readdirSync(join(app.home, 'stores'), { recursive: true, encoding: 'utf8' }).filter((path) => pattern.test(path));
  await expect(app.button('Add to .worktreeinclude')).toBeVisible();
  await app.quit();
  expect(found(/[0-9a-f]{38}|slots/)).toEqual([]);

  await app.start();
  await app.composer.fill('Hello');
  await expect.poll(() => found(/idle$/)).toHaveLength(1);
  await app.quit();

  const path = join(app.home, 'muster.db');
  const damaged = readFileSync(path).fill(0, 2 * 4096, 4 * 4096);
  writeFileSync(path, damaged);
  expect(await muster(app, 'run', 'Hello')).toMatchObject({
    code: 2,
    err: expect.stringContaining(`${path} cannot be opened`),
  });
  expect(readFileSync(path).equals(damaged)).toBe(true);
});
