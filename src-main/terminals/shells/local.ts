import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UNATTENDED } from '../environment';
import { driverArguments, type Launch, type Launcher, type LaunchRequest } from '../launcher';
import { findProgram, findSystemProgram } from '../paths';
import { runProgram } from '../program';
import powershellDriver from './driver.ps1?raw';
import { MARK_VARIABLE, markedProcesses, sweep, sweepOnDeath } from './process-marks';

export const unconfinedLauncher: Launcher = {
  confined: false,
  mountsBorrowed: false,
  launch: (request) => (process.platform === 'win32' ? launchPowerShell(request) : launchPosix(request)),
};

export function posixShell(): string {
  return findSystemProgram('bash') ?? '/bin/sh';
}

/** A shell on this machine whose processes are known by their mark. `wrapper` must replace itself with the shell. */
export function launchPosix(request: LaunchRequest, wrapper: readonly string[] = []): Launch {
  const [file = '', ...args] = [...wrapper, posixShell(), ...driverArguments(request)];
  const watched = sweepOnDeath();
  return {
    file,
    args,
    env: { ...request.environment, ...request.port, ...UNATTENDED, [MARK_VARIABLE]: request.mark },
    processes: () => markedProcesses(request.mark),
    pause: (signal) => sweep(request.mark, signal),
    async kill() {
      await sweep(request.mark);
      watched[Symbol.dispose]();
    },
  };
}

function launchPowerShell({ spec, folder, files, environment, port }: LaunchRequest): Launch {
  const system = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32');
  const driver = join(folder.control, 'driver.ps1');
  writeFileSync(driver, powershellDriver);
  const flags = ['-NoLogo', '-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass'];
  return {
    file: findProgram('pwsh') ?? join(system, 'WindowsPowerShell', 'v1.0', 'powershell.exe'),
    args: [...flags, '-File', driver, files.command, files.state, spec.cwd],
    env: { ...environment, ...port, ...UNATTENDED },
    async kill(pid) {
      if (pid) await runProgram({ file: join(system, 'taskkill.exe'), args: ['/pid', String(pid), '/t', '/f'] });
    },
  };
}
