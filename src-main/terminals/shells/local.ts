import { join } from 'node:path';
import { UNATTENDED } from '../environment';
import { driverArguments, type Launch, type Launcher, type LaunchRequest, packedVariables } from '../launcher';
import { runProgram } from '../program';
import { chooseShell, posixShell } from './choice';
import { MARK_VARIABLE, markedProcesses, sweep, sweepOnDeath } from './process-marks';
import { windowsDriver, withVariables } from './windows';

export const unconfinedLauncher: Launcher = {
  confined: false,
  mountsBorrowed: false,
  launch: (request) => (request.platform === 'win32' ? launchOnWindows(request) : launchPosix(request)),
};

export { posixShell };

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

function launchOnWindows(request: LaunchRequest): Launch {
  const { platform, spec, environment, port, mark, program } = request;
  const system = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32');
  const kill = async (pid: number | null): Promise<void> => {
    if (pid) await runProgram({ file: join(system, 'taskkill.exe'), args: ['/pid', String(pid), '/t', '/f'] });
  };
  // A program is started directly, so that no shell rewrites its arguments.
  const started = program ?? windowsDriver(chooseShell(platform, spec.backend), request);
  const env = withVariables({ ...environment, ...port, ...UNATTENDED, [MARK_VARIABLE]: mark }, started.env);
  return { ...started, env, ...(program && { cwd: spec.cwd }), kill };
}
