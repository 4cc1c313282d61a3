import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PLAIN, SANDBOXED } from '../terminals/testing/fixture';
import { localSubject } from './testing/local-subject';
import { runToEnd, sh, workspaceSuite } from './testing/workspace-suite';

describe.runIf(process.platform === 'linux')('a local workspace with no sandbox', () => {
  workspaceSuite(
    localSubject(() => PLAIN),
    { confined: false },
  );
});

describe.runIf(process.platform === 'linux')('a local workspace in the sandbox', () => {
  const open = localSubject(() => SANDBOXED);
  workspaceSuite(open, { confined: true });

  test("refuses a spawned program's write outside", async () => {
    const { workspace, home } = await open({});
    expect(await runToEnd(workspace, sh('LC_ALL=C touch "$1/outside"', home))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Read-only file system'),
    });
  });

  test.each([
    [true, 'reached'],
    [false, 'ECONNREFUSED'],
  ])('gives a spawned program the network only if it is on: %s', async (network, stdout) => {
    const server = createServer((socket) => socket.end('reached')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const script = `net.connect(${port}, '127.0.0.1').on('error', ({ code }) => process.stdout.write(code)).pipe(process.stdout)`;
    const { workspace } = await open({}, { network });
    expect(await runToEnd(workspace, { file: 'node', args: ['-e', script] })).toMatchObject({ stdout, code: 0 });
  });
});
