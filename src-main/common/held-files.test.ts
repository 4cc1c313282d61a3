import { expect, test, vi } from 'vitest';
import { whenReleased as inScripts } from '../../scripts/held-files.js';
import { whenReleased, whenReleasedSync } from './held-files';

function failing(...codes: string[]) {
  return vi.fn<() => string>(() => {
    const code = codes.shift();
    if (code) throw Object.assign(new Error(code), { code });
    return 'done';
  });
}

const WAYS = Object.entries({ whenReleased, whenReleasedSync, inScripts });

test.for(WAYS)('%s tries again on Windows while a file is held', async ([, retry]) => {
  expect(await retry(failing('EBUSY', 'EPERM'), 'win32')).toBe('done');
});

test.for(WAYS)('%s does not wait for another error, or on another system', async ([, retry]) => {
  await expect(async () => retry(failing('ENOENT'), 'win32')).rejects.toThrow('ENOENT');
  await expect(async () => retry(failing('EBUSY'), 'darwin')).rejects.toThrow('EBUSY');
});
