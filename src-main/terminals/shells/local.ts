import { type Environment, UNATTENDED } from '../environment';
import { driverArguments, type Launch, type Launcher, type LaunchRequest, packedVariables } from '../launcher';
import { chooseShell, posixShell } from './choice';
import { endingOf } from './ending';
import { MARK_VARIABLE } from './process-marks';
import { windowsDriver, withVariables } from './windows';

const OPEN_STATE =
  "With no sandbox, its commands can read its own sign-in and other agents', and what it writes to its settings lasts.";
const WRITABLE = 'With no sandbox, nothing keeps it from writing to its folder.';

export const unconfinedLauncher: Launcher = {
  confined: false,
  mountsBorrowed: false,
  launch: (request) => ({
    ...(request.platform === 'win32' ? launchOnWindows(request) : launchPosix(request)),
    limits: [...(request.program?.state ? [OPEN_STATE] : []), ...(request.program?.readOnly ? [WRITABLE] : [])],
  }),
};

/** Launches a local shell whose processes are found by their mark. `wrapper` must replace itself with the shell. */
export function launchPosix(
  request: LaunchRequest,
  wrapper: readonly string[] = [],
  variables: Environment = {},
): Launch {
  const [file = '', ...args] = [...wrapper, posixShell(), ...driverArguments(request)];
  return {
    file,
    args,
    env: {
      ...request.environment,
      ...request.port,
      ...UNATTENDED,
      ...packedVariables(request, variables),
      [MARK_VARIABLE]: request.mark,
    },
    ...endingOf(request.platform, request.mark),
  };
}

function launchOnWindows(request: LaunchRequest): Launch {
  const { platform, spec, environment, port, mark, program } = request;
  // A program is started directly, so that no shell rewrites its arguments.
  const { file, args, env: own } = program ?? windowsDriver(chooseShell(platform, spec.backend), request);
  const env = withVariables({ ...environment, ...port, ...UNATTENDED, [MARK_VARIABLE]: mark }, own);
  return { file, args, env, ...(program && { cwd: spec.cwd }), ...endingOf(platform, mark) };
}
