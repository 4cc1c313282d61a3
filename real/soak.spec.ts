import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from '@playwright/test';

test('a short soak with kills, a stop and a full disk loses nothing and leaves nothing', async () => {
  test.skip(process.platform !== 'linux', 'The soak runs only on Linux');
  const { error, output } = await new Promise<{ error: unknown; output: string }>((done) =>
    execFile(process.execPath, [resolve(import.meta.dirname, '../scripts/soak.js'), '--short'], (error, out, err) =>
      done({ error, output: err + out }),
    ),
  );
  expect(error, output).toBeNull();
  expect(output).toMatch(/full disk: [1-9].*kill -9: [1-9].*stop: [1-9]/);
});
