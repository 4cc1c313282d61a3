import { userInfo } from 'node:os';
import { UNATTENDED } from '../environment';
import type { ShellContext } from '../launcher';
import type { Program } from '../program';
import { chooseShell, findPowerShell, posixShell } from '../shells/choice';

const SCREEN = { TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'Muster' };
/** These describe the terminal that Muster was started from. */
const OF_OTHER_TERMINAL = ['COLUMNS', 'LINES', 'TMUX', 'TMUX_PANE', 'STY', 'TERM_PROGRAM_VERSION'];
/** Runs the user's shell, or the system's where that has been removed, or lies in a folder that a sandbox hides. */
const START = 'command -v "$1" >/dev/null && exec "$@"; echo "$1 cannot be run here, so this is $0."; exec "$0"';

/** Returns the user's own shell, with the pagers, editors and prompts that every launch turns off put back. */
export function usersShell({ platform, spec, environment }: ShellContext, isConfined: boolean): Program {
  const turnedOff = Object.keys(UNATTENDED).filter((name) => !(name in SCREEN));
  if (platform === 'win32') {
    const restored = Object.fromEntries(turnedOff.map((name) => [name, environment[name] ?? '']));
    const env = { ...restored, ...SCREEN };
    // Git Bash is preferred for the sake of models. The user gets it only if they chose it.
    if (spec.backend.kind === 'local' && spec.backend.shell === 'bash')
      return { file: chooseShell(platform, spec.backend).file, args: ['--login', '-i'], env };
    return { file: findPowerShell().file, args: ['-NoLogo'], env };
  }
  const shell = environment.SHELL || userInfo().shell || posixShell();
  const restored = Object.entries(environment).filter(([name]) => turnedOff.includes(name));
  const dropped = [...turnedOff.filter((name) => !(name in environment)), ...OF_OTHER_TERMINAL];
  // A terminal on macOS runs a login shell, which is where its users set things up. A sandbox hides those files.
  const login = platform === 'darwin' && !isConfined ? ['-l'] : [];
  return {
    file: '/bin/sh',
    args: ['-c', `unset ${dropped.join(' ')}; ${START}`, posixShell(), shell, ...login],
    env: { ...Object.fromEntries(restored), ...SCREEN },
  };
}
