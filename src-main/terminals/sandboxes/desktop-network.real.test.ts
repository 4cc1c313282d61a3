import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bundle } from '../testing/bundle';
import { fixture, SANDBOXED, writeFiles } from '../testing/fixture';

const ask = (port: number, host: string) => `node -e 'net.connect(${port}, "${host}").pipe(process.stdout)'`;

describe.runIf(process.platform === 'linux')("on a desktop with systemd's resolver and no IPv6 route", () => {
  let built: string;
  beforeAll(async () => void (built = await bundle('desktop')));
  afterAll(() => rmSync(built, { recursive: true }));

  async function onDesktop(route: string) {
    const { base, home, spec } = fixture(SANDBOXED);
    writeFiles(base, { 'resolv.conf': 'nameserver 127.0.0.53\n' });
    const setUp = `set -e; PATH=$PATH:/usr/sbin:/sbin
      ip link add wire type veth peer name far; ip address add 198.18.7.2/24 dev wire
      for link in lo wire far; do ip link set $link up; done
      ${route}; mount --bind "$0" /etc/resolv.conf; exec "$@"`;
    const commands = [ask(80, 'shop.test'), ask(5173, '::1')];
    const request = JSON.stringify({ home, spec: { ...spec, network: true }, commands });
    const app = [process.execPath, '--no-warnings', join(built, 'desktop.mjs'), request];
    const args = ['--map-root-user', '--net', '--mount', 'sh', '-c', setUp, join(base, 'resolv.conf'), ...app];
    return JSON.parse((await promisify(execFile)('unshare', args)).stdout);
  }

  test('a run with its own ports looks names up, and reaches a server on ::1', async () => {
    expect(await onDesktop('ip route add default via 198.18.7.1')).toMatchObject({
      ownPorts: true,
      outputs: ['by name', 'on ::1'],
    });
  });

  test('a run still reaches both when the machine is offline', async () => {
    expect(await onDesktop(':')).toMatchObject({ outputs: ['by name', 'on ::1'] });
  });
});
