import { mkdirSync } from 'node:fs';
import { totalmem } from 'node:os';
import { delimiter, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { confinedEnvironment, hostEnvironment, searchOnlyPath } from './environment';
import { readMachine } from './load/machine';
import { userEnvironment } from './login-environment';
import { findCommand, findProgram, searchPath } from './paths';
import { fixture, PLAIN, writeFiles } from './testing/fixture';
import { standInForMacPrograms } from './testing/sweeps';
import { findEditor } from './user/editor';
import { listeners } from './user/listeners';

const NOT_IN_FOLDER = 'NoDefaultCurrentDirectoryInExePath';

describe('on Windows', () => {
  test('a command is found by folder and then by ending, and a program is never a script', () => {
    const { base } = fixture(PLAIN);
    writeFiles(base, {
      'a/npx': '',
      'a/npx.ps1': '',
      'a/npx.cmd': '',
      'b/npx.exe': '',
      'b/uv.cmd': '',
      'b/uv.exe': '',
    });
    mkdirSync(join(base, 'a/uv.exe'));
    const dirs = searchPath([`"${join(base, 'a')}"`, '.', '', 'bin', join(base, 'b')].join(delimiter));
    expect(dirs).toEqual([join(base, 'a'), join(base, 'b')]);
    expect(['npx', 'npx.exe', 'uv', 'gone'].map((name) => findCommand(name, dirs, 'win32'))).toEqual([
      join(base, 'a/npx.cmd'),
      join(base, 'b/npx.exe'),
      join(base, 'b/uv.exe'),
      null,
    ]);
    expect(findProgram('npx', dirs, 'win32')).toBe(join(base, 'b/npx.exe'));
  });

  test("Muster looks for no program in the current folder, and the user's commands do as the user has set", () => {
    fixture(PLAIN);
    vi.stubEnv(NOT_IN_FOLDER, undefined);
    searchOnlyPath('win32');
    expect([NOT_IN_FOLDER in process.env, NOT_IN_FOLDER in userEnvironment()]).toEqual([true, false]);
    vi.stubEnv(NOT_IN_FOLDER, '1');
    searchOnlyPath('win32');
    expect(userEnvironment()[NOT_IN_FOLDER]).toBe('1');
  });

  test('variables are dropped and allowed in any case, and those that programs need stay', () => {
    const needed = { SystemRoot: 'C:\\Windows', ComSpec: 'cmd.exe', PATHEXT: '.EXE', 'ProgramFiles(x86)': 'C:\\P' };
    const all = {
      ...needed,
      Path: 'C:\\bin',
      Git_Dir: '.git',
      OpenAI_Api_Key: 'k',
      Ssh_Auth_Sock: 's',
      Npm_Token: 't',
    };
    const allowed = { readable: [], writable: [], variables: ['NPM_TOKEN'] };
    const kept = confinedEnvironment(hostEnvironment([], all, allowed, 'win32'), allowed, 'win32');
    expect(kept).toEqual({ ...needed, PATH: 'C:\\bin', Npm_Token: 't' });
    expect(hostEnvironment([], all, allowed, 'linux')).toMatchObject({ Path: 'C:\\bin', Git_Dir: '.git' });
  });

  test('VS Code is started by its script for cmd.exe, and not by the one for bash beside it', () => {
    const { base } = fixture(PLAIN);
    writeFiles(base, { code: '', 'code.cmd': '' }, 0o755);
    vi.stubEnv('PATH', base);
    expect(findEditor('win32')).toBe(join(base, 'code.cmd'));
  });
});

describe.runIf(process.platform === 'linux')('on macOS', () => {
  const printing = (text: string) => `#!/bin/sh\nprintf '${text}'\n`;

  test('an editor is found among the applications', () => {
    const { base, user } = fixture(PLAIN);
    writeFiles(user, { 'Applications/Zed.app/Contents/MacOS/cli': '' }, 0o755);
    vi.stubEnv('PATH', base);
    expect(findEditor('darwin')).toBe(join(user, 'Applications/Zed.app/Contents/MacOS/cli'));
  });

  test("the load is read from ps and the kernel's level of memory", async () => {
    const rows = [
      '    1     0  13712  61:02.50 Ss  ',
      '  501     1   1024   0:00.25 Ss+ ',
      '  502   501   2048 100:00.00 R+  ',
    ];
    standInForMacPrograms({ ps: printing(`${rows.join('\\n')}\\n`), sysctl: printing('25\\n') });
    const { shells, memory } = await readMachine([501], 'darwin');
    expect(shells.get(501)).toEqual({ bytes: 3072 * 1024, cpuMs: 6_000_250, runnable: 1 });
    expect(memory.available).toBe(totalmem() / 4);
  });

  test('the listening sockets are read from lsof', async () => {
    standInForMacPrograms({ lsof: printing('p501\\nf23\\ntIPv6\\nn[::1]:5173\\np88\\nf9\\ntIPv4\\nn*:7000\\n') });
    expect(await listeners('darwin', ['501'])).toEqual([
      { address: '::1', port: 5173, isOwn: true },
      { address: '0.0.0.0', port: 7000, isOwn: false },
    ]);
  });
});
