import { readdir, readFile, readlink } from 'node:fs/promises';
import ipaddr from 'ipaddr.js';
import type { Platform } from '../../common/platform';
import { windowsProgram } from '../../common/windows-programs';
import { macProgram } from '../paths';
import { runProgram } from '../program';

/** A TCP socket that listens on this machine. */
export interface Listener {
  /** The address is in its shortest form, such as `0.0.0.0` or `::1`. */
  address: string;
  port: number;
  isOwn: boolean;
}

/** This has no double quotes, which Windows PowerShell would take out of its command line. */
const ON_WINDOWS = `
$all = Get-CimInstance Win32_Process -Property ProcessId, ParentProcessId
do { $more = @($all | ? { $own -contains $_.ParentProcessId -and $own -notcontains $_.ProcessId } | % ProcessId); $own += $more } while ($more)
Get-NetTCPConnection -State Listen | % { '{0} {1} {2}' -f ($own -contains $_.OwningProcess), $_.LocalAddress, $_.LocalPort }`;

/** Lists the listening sockets, and says which the processes in `own` hold. On Windows their descendants count too. */
export async function listeners(platform: Platform, own: readonly string[]): Promise<Listener[]> {
  if (platform === 'win32') return fromPowerShell(own);
  if (platform === 'linux') return fromProc(own);
  const args = ['-nP', '-iTCP', '-sTCP:LISTEN', '-Fptn'];
  return parseLsof((await runProgram({ file: macProgram('/usr/sbin/lsof'), args })).text, own);
}

async function fromProc(pids: readonly string[]): Promise<Listener[]> {
  // A process may end while it is read, and a kernel without IPv6 lacks that table.
  const socketsOf = async (pid: string): Promise<string[]> => {
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    return Promise.all(descriptors.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => '')));
  };
  const own = new Set((await Promise.all(pids.map(socketsOf))).flat());
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => '')),
  );
  const rows = tables.join('').matchAll(/^\s*\d+: (\w+):(\w+) \S+ 0A (?:\S+ +){5}(\d+)/gm);
  return [...rows].map(([, address = '', port = '', inode]) => ({
    address: ipaddr.process(ipaddr.fromByteArray([...Buffer.from(address, 'hex').swap32()]).toString()).toString(),
    port: Number.parseInt(port, 16),
    isOwn: own.has(`socket:[${inode}]`),
  }));
}

/** Reads lsof's fields: `p` begins a process, and `t` and `n` give the type and the name of each of its sockets. */
export function parseLsof(text: string, own: readonly string[]): Listener[] {
  return text.split(/^p/m).flatMap((block) => {
    const isOwn = own.includes(block.slice(0, block.indexOf('\n')));
    return [...block.matchAll(/^t(\w+)\nn\[?(.*?)\]?:(\d+)$/gm)].map(([, type, name = '', port]) => ({
      address: name === '*' ? (type === 'IPv6' ? '::' : '0.0.0.0') : name,
      port: Number(port),
      isOwn,
    }));
  });
}

async function fromPowerShell(own: readonly string[]): Promise<Listener[]> {
  const args = ['-NoProfile', '-NonInteractive', '-Command', `$own = @(${own.join()})${ON_WINDOWS}`];
  const { text } = await runProgram({ file: windowsProgram('WindowsPowerShell', 'v1.0', 'powershell.exe'), args });
  return [...text.matchAll(/^(True|False) (\S+) (\d+)/gm)].map(([, isOwn, address = '', port]) => ({
    address,
    port: Number(port),
    isOwn: isOwn === 'True',
  }));
}
