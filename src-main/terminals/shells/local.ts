import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UNATTENDED } from '../environment';
import { driverArguments, type Launch, type Launcher, type LaunchRequest, packedVariables } from '../launcher';
import { findProgram, findSystemProgram } from '../paths';
import { runProgram } from '../program';
import powershellDriver from './driver.ps1?raw';
import { MARK_VARIABLE, markedProcesses, sweep, sweepOnDeath } from './process-marks';

export const unconfinedLauncher: Launcher = {
  confined: false,
  mountsBorrowed: false,
  launch: (request) => (process.platform === 'win32' ? launchOnWindows(request) : launchPosix(request)),
};

export function posixShell(): string {
  return findSystemProgram('bash') ?? '/bin/sh';
}

/** Launches a local shell whose processes are found by their mark. `wrapper` must replace itself with the shell. */
export function launchPosix(request: LaunchRequest, wrapper: readonly string[] = []): Launch {
  const [file = '', ...args] = [...wrapper, posixShell(), ...driverArguments(request)];
  const watched = sweepOnDeath();
  return {
    file,
    args,
    env: {
      ...request.environment,
      ...request.port,
      ...UNATTENDED,
      ...packedVariables(request),
      [MARK_VARIABLE]: request.mark,
    },
    processes: () => markedProcesses(request.mark),
    pause: (signal) => sweep(request.mark, signal),
    hangUp: () => sweep(request.mark, 'HUP'),
    async kill() {
      await sweep(request.mark);
      watched[Symbol.dispose]();
    },
  };
}

function launchOnWindows({ spec, folder, files, environment, port, program }: LaunchRequest): Launch {
  const system = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32');
  const env = { ...environment, ...port, ...UNATTENDED, ...program?.env };
  const kill = async (pid: number | null): Promise<void> => {
    if (pid) await runProgram({ file: join(system, 'taskkill.exe'), args: ['/pid', String(pid), '/t', '/f'] });
  };
  if (program) return { ...program, env, cwd: spec.cwd, kill };
  const driver = join(folder.control, 'driver.ps1');
  writeFileSync(driver, powershellDriver);
  const flags = ['-NoLogo', '-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass'];
  return {
    file: findProgram('pwsh') ?? join(system, 'WindowsPowerShell', 'v1.0', 'powershell.exe'),
    args: [...flags, '-File', driver, files.command, files.state, spec.cwd],
    env,
    kill,
  };
}
