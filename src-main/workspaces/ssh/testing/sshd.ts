import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { SshSettings } from '../../../../src-shared/settings/machines.ts';
import { LOOPBACK, type Relay, startRelay } from './relay.ts';
import { unpackedSshd } from './sshd-package.ts';
import { killAll, type UserProcess, userProcesses } from './user-processes.ts';

/** Only root can make the namespaces, and sign another user in. */
export const CAN_START_SSHD = process.platform === 'linux' && process.getuid?.() === 0;
/** The remote user's home, as that user sees it. */
export const REMOTE_HOME = '/home/worker';

const USER_ID = 4242;
const HOST = 'box';

export interface SshdOptions {
  /** With false, the server has no bubblewrap. */
  sandbox?: boolean;
  /** With `busybox`, the server has no other program, and so no bubblewrap either. */
  tools?: 'debian' | 'busybox';
  loginShell?: string;
}

export interface Sshd extends Relay, AsyncDisposable {
  settings: SshSettings;
  /** The remote user's home, as this process sees it. */
  home: string;
  /** The client's files. An option that is added to the config's end applies to the server's host. */
  files: { config: string; identity: string; knownHosts: string };
  /** Lists the remote user's live processes, among which is one of sshd for each connection. */
  processes(): UserProcess[];
  /** Kills all of the remote user's processes. Their files stay. */
  reboot(): Promise<void>;
}

/** Starts Debian's sshd with its default limits, behind a relay. It has its own files and processes, and one user. */
export async function startSshd(options: SshdOptions = {}): Promise<Sshd> {
  const daemon = await startDaemon(await unpackedSshd(), options);
  const { folder } = daemon;
  const relay = await startRelay(daemon.port);
  const files = { config: join(folder, 'config'), identity: join(folder, 'id'), knownHosts: join(folder, 'known') };
  writeFileSync(
    files.knownHosts,
    `[${LOOPBACK}]:${relay.port} ${readFileSync(join(folder, 'server', 'key.pub'), 'utf8')}`,
  );
  writeLines(files.config, [
    `Host ${HOST}`,
    `HostName ${LOOPBACK}`,
    `Port ${relay.port}`,
    'User worker',
    `IdentityFile "${files.identity}"`,
    'IdentitiesOnly yes',
    `UserKnownHostsFile "${files.knownHosts}"`,
    'GlobalKnownHostsFile /dev/null',
  ]);
  const processes = (): UserProcess[] => userProcesses(daemon.pid, USER_ID);
  return Object.assign(relay, {
    settings: { kind: 'ssh' as const, host: HOST, args: ['-F', files.config], maxConcurrent: 8 },
    home: join(folder, 'home'),
    files,
    processes,
    async reboot(): Promise<void> {
      for (let left = processes(); left.length > 0; left = processes()) {
        killAll(left);
        await delay(5);
      }
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await relay.refuse(true);
      relay.cut();
      await daemon.end();
    },
  });
}

export function makeKey(path: string, passphrase = ''): void {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', path]);
}

interface Daemon {
  folder: string;
  port: number;
  pid: number;
  end(): Promise<void>;
}

/** This shell outlives a killed test, and removes the folder once the namespaces are gone. */
const HOLDER = 'unshare --mount --pid --fork --kill-child sh "$0" "$@"; rm -rf "$1"';

async function startDaemon(unpacked: string, options: SshdOptions): Promise<Daemon> {
  const { sandbox = true, tools = 'debian' } = options;
  const port = await freePort();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-sshd-')));
  writeServerFiles(folder, port, options.loginShell ?? (tools === 'busybox' ? '/bin/sh' : '/bin/bash'));
  const args = ['-c', HOLDER, join(import.meta.dirname, 'sshd.sh'), folder, unpacked, tools, String(sandbox)];
  const holder = spawn('sh', args, { cwd: '/', detached: true, stdio: ['pipe', 'ignore', 'pipe'] });
  const closed = once(holder, 'close');
  const end = async (): Promise<void> => {
    holder.stdin.on('error', () => {}).end();
    await closed;
  };

  let log = '';
  const settled = new Promise<void>((resolve) => {
    holder.stderr.on('data', (text: Buffer) => {
      log = (log + text.toString()).slice(-4000);
      if (/Server listening|sshd has ended/.test(log)) resolve();
    });
  });
  await Promise.race([settled, closed]);
  if (log.includes('Server listening')) return { folder, port, pid: holder.pid!, end };
  await end();
  // sshd cannot choose a port itself, and another program may have taken this one in the meantime.
  if (log.includes('Address already in use')) return startDaemon(unpacked, options);
  throw new Error(`The test's sshd did not start: ${log}`);
}

function writeServerFiles(folder: string, port: number, shell: string): void {
  const [server, home] = [join(folder, 'server'), join(folder, 'home')];
  mkdirSync(server);
  mkdirSync(home, { mode: 0o700 });
  chownSync(home, USER_ID, USER_ID);
  makeKey(join(server, 'key'));
  makeKey(join(folder, 'id'));
  writeFileSync(join(server, 'authorized'), readFileSync(join(folder, 'id.pub')));
  writeLines(join(server, 'passwd'), [
    'root:*:0:0::/root:/bin/false',
    'sshd:*:100:65534::/run/sshd:/bin/false',
    'nobody:*:65534:65534::/:/bin/false',
    `worker:*:${USER_ID}:${USER_ID}::${REMOTE_HOME}:${shell}`,
  ]);
  writeLines(join(server, 'group'), ['root:*:0:', 'tty:*:5:', 'nogroup:*:65534:', `worker:*:${USER_ID}:`]);
  writeLines(join(server, 'sshd_config'), [
    `ListenAddress ${LOOPBACK}:${port}`,
    'HostKey /run/server/key',
    'AuthorizedKeysFile /run/server/authorized',
    'AuthenticationMethods publickey',
    'AllowUsers worker',
    'PidFile none',
    // The server takes every variable, so that a test can see which ones a client sends.
    'AcceptEnv *',
  ]);
}

function writeLines(path: string, lines: string[]): void {
  writeFileSync(path, `${lines.join('\n')}\n`);
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, LOOPBACK), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
