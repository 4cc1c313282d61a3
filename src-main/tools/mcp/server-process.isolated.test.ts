import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fixture, PLAIN, stubbornProcesses, writeFiles } from '../../terminals/testing/fixture';
import { ServerProcess } from './server-process';

const POLL = { timeout: 20_000, interval: 10 };

describe.runIf(process.platform === 'linux')('a server on Windows', () => {
  function installed(script: string) {
    const { base, original } = fixture(PLAIN, { platform: 'win32' });
    writeFiles(
      base,
      { 'nodejs/npx.cmd': `#!/bin/sh\n${script}\n`, 'nodejs/npx': '#!/bin/sh\necho for bash >&2' },
      0o755,
    );
    writeFiles(original, { 'npx.cmd': '#!/bin/sh\necho planted >&2', 'uvx.cmd': '' }, 0o755);
    const env = { PATH: `${join(base, 'nodejs')}:/usr/bin:/bin` };
    return (command: string) => new ServerProcess({ command, args: [], cwd: original, env }, 'win32');
  }

  test('is the script on the PATH, and ends with its children and its orphans', async () => {
    const { sleep, started, find } = stubbornProcesses();
    const server = installed(`echo installed >&2; (${sleep} &); env -i /bin/${sleep} & ${sleep}`)('npx');
    await server.transport.start();
    await started();
    await server[Symbol.asyncDispose]();
    await expect.poll(find, POLL).toEqual([]);
    expect(server.stderr).toMatch(/^installed\n/);
  });

  test("is never a file in the project's folder that has the command's name", () => {
    expect(() => installed('')('uvx')).toThrow('The program uvx was not found.');
  });
});
