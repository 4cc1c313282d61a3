import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SettingsFile } from './settings-file';

/** Limits the size of the files that this process writes. A write past the limit is cut short, as on a full disk. */
function limitFileSize(bytes: number): Disposable {
  // A full disk sends no signal, but the limit does, and atomically's listener would end the process for it.
  process.on('SIGXFSZ', () => {});
  for (const listener of process.listeners('SIGXFSZ').slice(0, -1)) process.off('SIGXFSZ', listener);
  const prlimit = (...args: string[]) =>
    execFileSync('prlimit', [`--pid=${process.pid}`, ...args], { encoding: 'utf8' });
  const before = prlimit('--fsize', '--output=SOFT', '--noheadings').trim();
  prlimit(`--fsize=${bytes}:`);
  return { [Symbol.dispose]: () => void prlimit(`--fsize=${before}:`) };
}

test.runIf(process.platform === 'linux')('settings that do not fit on the disk leave the old file whole', async () => {
  const home = mkdtempSync(join(tmpdir(), 'muster-full-disk-'));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const settings = new SettingsFile(home);
  settings.set(['mode'], 'read-only');
  const before = readFileSync(join(home, 'settings.json'), 'utf8');

  expect(() => {
    using _limit = limitFileSize(1024);
    settings.set(['landing', 'verifyCommand'], 'x'.repeat(2000));
  }).toThrow('EFBIG');
  expect(readFileSync(join(home, 'settings.json'), 'utf8')).toBe(before);
  await expect.poll(() => readdirSync(home)).toEqual(['settings.json']);
});
