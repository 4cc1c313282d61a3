import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { isWindows, read, world, write } from '../testing/world';
import { requireDeveloperTools } from './apple-stub';

/** Makes a stand-in for `/usr/bin`, whose `xcode-select` runs this script and whose git notes that it was started. */
function mac(script: string, ...first: string[]) {
  const { top } = world();
  const system = join(top, 'bin');
  write(system, { git: `#!/bin/sh\n: >${top}/dialog\n`, 'xcode-select': `#!/bin/sh\n${script.replace('TOP', top)}\n` });
  for (const name of ['git', 'xcode-select']) chmodSync(join(system, name), 0o755);
  vi.stubEnv('PATH', [...first.map((name) => join(top, name)), system].join(delimiter));
  return { top, check: () => requireDeveloperTools('darwin', system) };
}

describe.skipIf(isWindows)("Apple's /usr/bin/git", () => {
  test('without the command line tools it is never started, and the cure is named', async () => {
    const { top, check } = mac('exit 2');
    await expect(check()).rejects.toThrow('xcode-select --install');
    expect(read(top, 'dialog')).toBeNull();
  });

  test('tools that an upgrade has removed count as missing, until they are installed again', async () => {
    const { top, check } = mac('echo TOP/Tools');
    await expect(check()).rejects.toThrow('xcode-select --install');
    write(top, { 'Tools/usr/bin/git': '' });
    await expect(check()).resolves.toBeUndefined();
  });

  test("another git that comes first on the PATH needs none of Apple's tools", async () => {
    const { top, check } = mac('exit 2', 'homebrew');
    write(top, { 'homebrew/git': '' });
    await expect(check()).resolves.toBeUndefined();
  });
});
