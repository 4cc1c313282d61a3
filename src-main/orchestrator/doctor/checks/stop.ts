import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { THIS_PLATFORM } from '../../../common/platform';
import { awakeNow } from '../../../common/suspension';
import type { CommandResult } from '../../../terminals/terminal';
import { randomName } from '../../../worktrees/files';
import type { Bench } from '../bench';
import { failed, type Finding, passed } from '../finding';
import { writeFiles } from '../sample';
import { textAt } from './folders';
import { OWN_POWERSHELL } from './probes';
import { runProbe } from './terminal';

const POLL_MS = 25;
/** The system may take a moment to clear away a process that has been killed. */
const GONE_WITHIN_MS = 2000;
/** This is longer than the slowest beat. */
const SILENCE_MS = 1500;

/** The child notes its process id and then beats. It ends by itself once `leave` exists, or after some minutes. */
const SCRIPTS = {
  'stubborn.sh': `trap '' HUP INT QUIT TERM
{ cat /proc/$$/winpid || echo $$; } > pid
count=0
while [ -f stubborn.sh ] && [ ! -f leave ] && [ $count -lt 1200 ]; do
  echo >> beats
  sleep 0.1 || sleep 1
  count=$((count + 1))
done
`,
  'stubborn.ps1': `Set-Content pid $PID
for ($count = 0; (Test-Path stubborn.ps1) -and -not (Test-Path leave) -and $count -lt 1200; $count++) {
  Add-Content beats ''
  Start-Sleep -Milliseconds 100
}
`,
};

/** Starts a child that ignores signals and that its parent has left, stops the command, and looks for the child. */
export async function checkStop(bench: Bench, signal: AbortSignal): Promise<Finding> {
  const { dir, terminal: opened } = bench.plainTerminal();
  await using terminal = opened;
  writeFiles(dir, SCRIPTS);
  const isLocal = bench.project.confinement('subagent').backend.kind === 'local';
  const token = `muster-doctor-${randomName()}`;
  const command = startCommand(token, terminal.shellKind() === 'powershell', bench.platform === 'linux' || !isLocal);
  const isRunning = async (): Promise<boolean> =>
    THIS_PLATFORM === 'linux' ? isListed(token) : isLocal && exists(Number(textAt(dir, 'pid')));
  const beats = (): number => textAt(dir, 'beats')?.length ?? 0;

  const stop = new AbortController();
  let early: CommandResult | undefined;
  const running = terminal.run(command, { signal: AbortSignal.any([signal, stop.signal]), timeoutSeconds: 600 });
  const ended = running.then((result) => (early = result));
  try {
    while (beats() === 0 && !early) await Promise.race([ended, delay(POLL_MS, null, { signal })]);
    signal.throwIfAborted();
    if (early) return failed('The process that was to be stopped did not start.', { output: early.output });
    const isVisible = await isRunning();
    stop.abort();
    await running;
    // The processes of a container in a virtual machine cannot be listed, so there the beats have to tell.
    const isGone = isVisible ? await becomesFalse(isRunning) : await staysSame(beats, signal);
    if (!isGone) return failed('A background process was still running after Stop.');
    const { exitCode, output } = await runProbe(terminal, 'echo again', signal);
    if (exitCode !== 0) return failed('The terminal did not work again after Stop.', { output });
    return passed('A stubborn background process was really gone.');
  } finally {
    writeFiles(dir, { leave: '' });
    stop.abort();
    await Promise.allSettled([ended]);
    await becomesFalse(isRunning);
  }
}

/** Only on Linux does Stop promise to find a process that has made a session of its own. */
function startCommand(token: string, isPowerShell: boolean, mayLeaveSession: boolean): string {
  if (isPowerShell) {
    const words = `-NoProfile -NonInteractive -ExecutionPolicy Bypass -File stubborn.ps1 ${token}`;
    return `Start-Process -ErrorAction Stop -NoNewWindow -FilePath ${OWN_POWERSHELL} -ArgumentList '${words}'\nStart-Sleep 600`;
  }
  const detach = mayLeaveSession ? '$(command -v setsid >/dev/null && echo setsid) ' : '';
  return `(${detach}sh stubborn.sh ${token} >/dev/null 2>&1 &)\nsleep 600`;
}

/** A sandbox numbers its processes anew, so on Linux the child is found by its command line. */
async function isListed(token: string): Promise<boolean> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  // A process may end between the listing and the reading.
  const lines = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')));
  return lines.some((line) => line.includes(token));
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function becomesFalse(test: () => Promise<boolean>): Promise<boolean> {
  const due = awakeNow() + GONE_WITHIN_MS;
  while (await test()) {
    if (awakeNow() > due) return false;
    await delay(POLL_MS);
  }
  return true;
}

async function staysSame(read: () => number, signal: AbortSignal): Promise<boolean> {
  // A shared folder may show the last beat late.
  await delay(SILENCE_MS / 3, null, { signal });
  const before = read();
  await delay(SILENCE_MS, null, { signal });
  return read() === before;
}
