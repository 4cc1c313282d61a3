import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../common/shell-word';
import { type Environment, withoutTwins } from '../environment';
import { driverArguments, type LaunchRequest } from '../launcher';
import type { Program } from '../program';
import type { ShellChoice } from './choice';
import command from './command.ps1?raw';
import driver from './driver.ps1?raw';

const POWERSHELL_FLAGS = ['-NoLogo', '-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass'];

/** Returns the program that runs the driver script in one of the shells of Windows. */
export function windowsDriver({ kind, file }: ShellChoice, request: LaunchRequest): Program {
  return kind === 'powershell' ? inPowerShell(file, request) : inGitBash(file, request);
}

/** Sets variables as Windows does, where names ignore case and an empty value removes one. */
export function withVariables(environment: Environment, variables: Environment = {}): Environment {
  const all = withoutTwins({ ...environment, ...variables }, 'win32');
  return Object.fromEntries(Object.entries(all).filter(([name]) => variables[name] !== ''));
}

/**
 * Git Bash splits its own command line, in which it takes an apostrophe for a quote and expands brackets and braces,
 * and with `MSYS=noglob` it loses double quotes. The paths therefore come in a variable, which is read without quotes.
 * It takes `C:/dir` for `/c/dir`, so they need only their slashes turned.
 */
function inGitBash(file: string, request: LaunchRequest): Program {
  const words = driverArguments(request, (path) => path.replaceAll('\\', '/')).map(shellWord);
  const env = { AGENT_START: `set +f; IFS=$' \\t\\n'; unset AGENT_START; . ${words.join(' ')}` };
  return { file, args: ['-c', 'set -f; IFS=; eval $AGENT_START'], env };
}

function inPowerShell(file: string, { folder, files, spec }: LaunchRequest): Program {
  for (const [name, text] of Object.entries({ 'driver.ps1': driver, 'command.ps1': command })) {
    // Another shell of the run may be reading the script.
    if (!existsSync(join(folder.control, name))) writeFileSync(join(folder.control, name), text);
  }
  const script = join(folder.control, 'driver.ps1');
  return { file, args: [...POWERSHELL_FLAGS, '-File', script, files.command, files.state, spec.cwd] };
}
