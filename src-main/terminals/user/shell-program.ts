import { userInfo } from 'node:os';
import { basename, dirname } from 'node:path';
import { type Environment, UNATTENDED } from '../environment';
import { findProgram } from '../paths';
import type { Program } from '../program';
import { posixShell } from '../shells/local';

const SCREEN = { TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'Muster' };
/** These describe the terminal that Muster was started from. */
const OF_OTHER_TERMINAL = ['COLUMNS', 'LINES', 'TMUX', 'TMUX_PANE', 'STY', 'TERM_PROGRAM_VERSION'];

/** Returns the user's own shell, with the pagers, editors and prompts that every launch turns off put back. */
export function usersShell(environment: Environment, isConfined: boolean): Program {
  const turnedOff = Object.keys(UNATTENDED).filter((name) => !(name in SCREEN));
  if (process.platform === 'win32') {
    const restored = Object.fromEntries(turnedOff.map((name) => [name, environment[name] ?? '']));
    return { file: findProgram('pwsh') ?? 'powershell.exe', args: ['-NoLogo'], env: { ...restored, ...SCREEN } };
  }
  const chosen = environment.SHELL || userInfo().shell || '';
  const shell = findProgram(basename(chosen), [dirname(chosen)]) ?? posixShell();
  const restored = Object.entries(environment).filter(([name]) => turnedOff.includes(name));
  const dropped = [...turnedOff.filter((name) => !(name in environment)), ...OF_OTHER_TERMINAL];
  // A terminal on macOS runs a login shell, which is where its users set things up. A sandbox hides those files.
  const login = process.platform === 'darwin' && !isConfined ? ['-l'] : [];
  return {
    file: '/usr/bin/env',
    args: [...dropped.flatMap((name) => ['-u', name]), shell, ...login],
    env: { ...Object.fromEntries(restored), ...SCREEN },
  };
}
