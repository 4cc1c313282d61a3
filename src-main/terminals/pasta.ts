import { existsSync, mkdtempSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { oneLine } from '../../src-shared/text';
import { signalProcess } from './launcher';
import { MARK_VARIABLE, newMark } from './process-marks';
import { startPty } from './pty';

const START_DEADLINE_MS = 30_000;
const RESOLVER_FILE = '/etc/resolv.conf';
/** From a range that is kept for documentation, so it is nobody's. pasta answers it with this machine's resolver. */
const RELAYED_RESOLVER = '198.51.100.53';
const LOOPBACK_RESOLVER = /^nameserver\s+127\.\S+/m;

/** No port of the run's is opened on this machine, and each port that is open on this machine can be reached from the run. */
const FORWARDING = ['--tcp-ports', 'none', '--udp-ports', 'none', '--tcp-ns', 'auto', '--udp-ns', 'auto'];

/** A running `pasta`, which connects a run's own network to this machine's. */
export interface Connection extends AsyncDisposable {
  readonly isAlive: boolean;
  /** A file to put in place of `resolv.conf`, where that names a resolver on loopback, as systemd's is. */
  readonly resolverFile: string | null;
}

/** Connects the network namespace of a process. Throws with pasta's own complaint. */
export async function connectNetwork(pasta: string, pid: number, folder: string): Promise<Connection> {
  const own = mkdtempSync(join(folder, 'network-'));
  const resolverFile = relayResolver(own);
  const pidFile = join(own, 'pid');
  writeFileSync(pidFile, '');
  const args = [
    ['--foreground', '--quiet', '--pid', pidFile, '--config-net', '--no-map-gw', ...FORWARDING],
    resolverFile ? ['--dns-forward', RELAYED_RESOLVER] : [],
    // Started by root, it would become nobody, who cannot enter the namespace.
    process.getuid?.() === 0 ? ['--runas', '0'] : [],
    String(pid),
  ].flat();

  const ready = Promise.withResolvers<boolean>();
  const exit = Promise.withResolvers<void>();
  let isAlive = true;
  let complaint = '';
  // It writes its id as its last step before it begins to forward.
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
    resolverFile,
    async [Symbol.asyncDispose]() {
      if (isAlive) signalProcess(pty.pid, 'SIGKILL');
      await exit.promise;
    },
  };
  if (await ready.promise) return connection;
  await connection[Symbol.asyncDispose]();
  throw new Error(oneLine(complaint.replaceAll(/^.*syslog.*$/gm, ''), 200) || 'it did not answer');
}

/** The TCP ports on which something listens, in the network of a process. */
export async function listeningPorts(pid: number): Promise<Set<number>> {
  const tables = await Promise.allSettled(['tcp', 'tcp6'].map((name) => readFile(`/proc/${pid}/net/${name}`, 'utf8')));
  const text = tables.map((table) => (table.status === 'fulfilled' ? table.value : '')).join('');
  return new Set(text.matchAll(/^\s*\d+: \w+:(\w+) \S+ 0A /gm).map(([, port = '']) => Number.parseInt(port, 16)));
}

function relayResolver(folder: string): string | null {
  const settings = existsSync(RESOLVER_FILE) ? readFileSync(RESOLVER_FILE, 'utf8') : '';
  if (!LOOPBACK_RESOLVER.test(settings)) return null;
  const file = join(folder, 'resolv.conf');
  writeFileSync(file, settings.replace(LOOPBACK_RESOLVER, `nameserver ${RELAYED_RESOLVER}`));
  return file;
}
