import { existsSync, mkdtempSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { oneLine } from '../../../src-shared/text';
import { signalProcess } from '../launcher';
import { MARK_VARIABLE, newMark } from '../shells/process-marks';
import { startPty } from '../shells/pty';

const START_DEADLINE_MS = 30_000;
export const RESOLVER_FILE = '/etc/resolv.conf';
/** This address is reserved for documentation, so nobody has it. pasta answers it with this machine's resolver. */
const RELAYED_RESOLVER = '198.51.100.53';
const LOOPBACK_RESOLVER = /^nameserver\s+127\.\S+/m;

/** None of the run's ports is opened on this machine, and the run can reach every port that is open on it. */
const FORWARDING = ['--tcp-ports', 'none', '--udp-ports', 'none', '--tcp-ns', 'auto', '--udp-ns', 'auto'];

/** The address `::1`, as the kernel's tables write it. */
const IPV6_LOOPBACK = '00000000000000000000000001000000';

interface Listener {
  address: string;
  port: number;
}

/** A running `pasta`, which connects a run's own network to this machine's. */
export interface Connection extends AsyncDisposable {
  readonly isAlive: boolean;
}

/** Connects the network namespace of a process to this machine's network. Throws with pasta's own error message. */
export async function connectNetwork(
  pasta: string,
  pid: number,
  dir: string,
  { needsIpv6 = false } = {},
): Promise<Connection> {
  const own = mkdtempSync(join(dir, 'network-'));
  const pidFile = join(own, 'pid');
  writeFileSync(pidFile, '');
  const args = [
    ['--foreground', '--quiet', '--pid', pidFile, '--config-net', '--no-map-gw', ...FORWARDING],
    needsIpv6 ? await ipv6Arguments() : [],
    relayedResolverSettings() ? ['--dns-forward', RELAYED_RESOLVER] : [],
    // If root starts pasta, it switches to the user `nobody`, who cannot enter the namespace.
    process.getuid?.() === 0 ? ['--runas', '0'] : [],
    String(pid),
  ].flat();

  const ready = Promise.withResolvers<boolean>();
  const exit = Promise.withResolvers<void>();
  let isAlive = true;
  let complaint = '';
  // pasta writes its process id as its last step before it begins to forward.
  const watcher = watch(pidFile, () => readFileSync(pidFile, 'utf8') && ready.resolve(true));
  using cleanup = new DisposableStack();
  cleanup.defer(() => watcher.close());
  cleanup.use(setTimeout(ready.resolve, START_DEADLINE_MS, false));
  const pty = await startPty(
    { file: pasta, args, env: { [MARK_VARIABLE]: newMark() } },
    {
      onOutput: (text) => void (complaint = (complaint + text).slice(-2000)),
      onExit() {
        isAlive = false;
        ready.resolve(false);
        exit.resolve();
      },
    },
  );
  const connection: Connection = {
    get isAlive() {
      return isAlive;
    },
    async [Symbol.asyncDispose]() {
      if (isAlive) signalProcess(pty.pid, 'SIGKILL');
      await exit.promise;
    },
  };
  if (await ready.promise) return connection;
  await connection[Symbol.asyncDispose]();
  throw new Error(oneLine(complaint.replaceAll(/^.*syslog.*$/gm, ''), 200) || 'it did not answer');
}

/** Returns the ports on which something listens on this machine, but which the process `pid` cannot reach. */
export async function unreachedPorts(pid: number): Promise<number[]> {
  const [theirs, own] = await Promise.all([listeners(process.pid), listeners(pid)]);
  const isReached = ({ port, address }: Listener): boolean => {
    const needsIpv6 =
      address === IPV6_LOOPBACK && theirs.every((other) => other.port !== port || other.address === address);
    return own.some((each) => each.port === port && (!needsIpv6 || each.address.length === IPV6_LOOPBACK.length));
  };
  return [...new Set(theirs.filter((listener) => !isReached(listener)).map(({ port }) => port))];
}

async function listeners(pid: number): Promise<Listener[]> {
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => networkTable(name, pid)));
  const rows = tables.join('').matchAll(/^\s*\d+: (\w+):(\w+) \S+ 0A /gm);
  return [...rows].map(([, address = '', port = '']) => ({ address, port: Number.parseInt(port, 16) }));
}

/** Reads one of the kernel's network tables. A kernel without IPv6 lacks some, which then count as empty. */
function networkTable(name: string, pid = process.pid): Promise<string> {
  return readFile(`/proc/${pid}/net/${name}`, 'utf8').catch(() => '');
}

/** Makes up an IPv6 link. Without an IPv6 route pasta leaves out even `::1`, where servers such as Vite listen. */
async function ipv6Arguments(): Promise<string[]> {
  const [ipv4, ipv6] = await Promise.all([networkTable('route'), networkTable('ipv6_route')]);
  const device = /^(\S+)\t0{8}\t/m.exec(ipv4)?.[1];
  const hasRoute = /^0{32} 00 .* (?!lo$)\S+$/m.test(ipv6);
  return device && !hasRoute ? ['--interface', device, '--address', 'fe80::2', '--gateway', 'fe80::1'] : [];
}

/** Returns a replacement for `resolv.conf` if that names a resolver on loopback, as with systemd, or else null. */
export function relayedResolverSettings(): string | null {
  const settings = existsSync(RESOLVER_FILE) ? readFileSync(RESOLVER_FILE, 'latin1') : '';
  return LOOPBACK_RESOLVER.test(settings)
    ? settings.replace(LOOPBACK_RESOLVER, `nameserver ${RELAYED_RESOLVER}`)
    : null;
}
