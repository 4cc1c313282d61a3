import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { scratch } from '../testing/scratch';
import { isBuildCurrent } from './build.js';
import { exclusively } from './lock.js';
import { arePackagesCurrent } from './packages.js';
import { installSystemPackages, missingPackages } from './system-packages.js';

afterEach(() => void vi.unstubAllEnvs());

describe('packages', () => {
  const wanted = {
    '': {},
    'node_modules/a': { version: '2.0.0' },
    'node_modules/a-for-another-system': { version: '2.0.0', optional: true },
  };
  const project = (installed?: object) =>
    scratch({
      'package-lock.json': JSON.stringify({ packages: wanted }),
      'node_modules/a/package.json': '{}',
      ...(installed && { 'node_modules/.package-lock.json': JSON.stringify({ packages: installed }) }),
    });

  test('are current when all that this system needs is there, whatever else is', () => {
    const root = project({ 'node_modules/a': { version: '2.0.0' }, 'node_modules/extra': { version: '1.0.0' } });
    expect(arePackagesCurrent(root)).toBe(true);
    rmSync(join(root, 'node_modules', 'a'), { recursive: true });
    expect(arePackagesCurrent(root)).toBe(false);
  });

  test.each([undefined, {}, { 'node_modules/a': { version: '1.0.0' } }])('are stale when npm recorded %j', (record) => {
    expect(arePackagesCurrent(project(record))).toBe(false);
  });
});

test.each<[string, boolean, (root: string) => void]>([
  ['a changed test', true, (root) => writeFileSync(join(root, 'src-main/a/b.test.ts'), 'x')],
  ['a changed source', false, (root) => writeFileSync(join(root, 'src-main/a/b.ts'), 'x')],
  ['a deleted agent', false, (root) => rmSync(join(root, 'agents/c.md'))],
  ['a build that broke off', false, (root) => rmSync(join(root, 'out/renderer'), { recursive: true })],
])('after %s, the build being current is %s', (_, expected, change) => {
  const sources = ['src-main/a/b.ts', 'src-main/a/b.test.ts', 'agents/c.md'];
  const outputs = ['out/main/index.js', 'out/preload/index.cjs', 'out/renderer/index.html'];
  const root = scratch(Object.fromEntries([...sources, ...outputs].map((path) => [path, ''])));
  for (const path of readdirSync(root, { recursive: true, encoding: 'utf8' })) {
    utimesSync(join(root, path), 0, path.startsWith('out') ? 2000 : 1000);
  }
  expect(isBuildCurrent(root)).toBe(true);
  change(root);
  expect(isBuildCurrent(root)).toBe(expected);
});

test('two set-ups take turns, and one that was killed holds up nobody', async () => {
  const name = scratch();
  const killed = `import { exclusively } from '${new URL('lock.js', import.meta.url).href}';
    await exclusively(() => process.exit(9), process.argv[1]);`;
  expect(spawnSync(process.execPath, ['--input-type=module', '-e', killed, name]).status).toBe(9);
  const order: string[] = [];
  const work = async () => {
    order.push('start');
    await nextTurn();
    order.push('end');
  };
  await Promise.all([exclusively(work, name), exclusively(work, name)]);
  expect(order).toEqual(['start', 'end', 'start', 'end']);
});

describe.runIf(process.platform === 'linux')('system packages', () => {
  /** Sets up a PATH with a fake apt that only records its calls, on a release that has renamed one library. */
  function debian() {
    const bin = scratch({
      'apt-get': '#!/bin/sh\necho "$@" >> "$0.log"\n',
      'apt-cache': '#!/bin/sh\n[ "$2" = libasound2t64 ]\n',
      ldd: '#!/bin/sh\necho "libnss3.so => not found"\n',
      bwrap: '',
      pasta: '',
    });
    vi.stubEnv('PATH', bin);
    return bin;
  }

  test('are found missing by library and by command', () => {
    debian();
    expect(missingPackages('electron', ['bubblewrap', 'passt', 'xvfb', 'podman'])).toEqual({
      libraries: expect.arrayContaining(['libnss3']),
      tools: ['xvfb', 'podman'],
    });
  });

  test.each([
    ['libnss3.so', true],
    ['libgtk-3.so.0 libnss3.so', false],
  ])('before Electron is there, with %s known to the loader, its libraries being missed is %s', (known, missed) => {
    writeFileSync(join(debian(), 'ldconfig'), `#!/bin/sh\necho ${known}\n`, { mode: 0o755 });
    expect(missingPackages(null, []).libraries.includes('libgtk-3-0')).toBe(missed);
  });

  test("are installed for root, under this release's names", () => {
    const bin = debian();
    installSystemPackages(['libasound2', 'libnss3', 'xvfb'], true);
    expect(readFileSync(join(bin, 'apt-get.log'), 'utf8')).toMatch(
      /^update\n.*install .* libasound2t64 libnss3 xvfb\n$/,
    );
  });

  test('are named in one command for anyone else', () => {
    const bin = debian();
    expect(() => installSystemPackages(['libasound2', 'xvfb'], false)).toThrow('install -y libasound2t64 xvfb');
    expect(readdirSync(bin)).not.toContain('apt-get.log');
  });
});
