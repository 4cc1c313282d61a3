import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { FORM } from '../form.js';
import { hasDisplay, ScriptError } from '../process.js';
import { launch } from './app.js';

const COMMAND = FORM === 'checkout' ? 'node bin/muster.js' : 'muster';
const NO_DISPLAY = `There is no display to open a window on: neither DISPLAY nor WAYLAND_DISPLAY is set.

  On a desktop:     run this in a terminal there, or connect with ssh -X
  With no window:   ${COMMAND} run "your prompt"
  On a virtual one: put xvfb-run -a before this command
`;

/**
 * Subagents use git for worktrees, bubblewrap for the sandbox and passt for networks. The window opens without them.
 */
export const WINDOW_TOOLS = ['git', 'bubblewrap', 'passt'];

export function resolveFolder(folder, base = process.cwd()) {
  const path = resolve(base, folder);
  if (existsSync(path) && statSync(path).isDirectory()) return path;
  throw new ScriptError(`${path} is not a folder. Name a project's folder, or see muster --help.`, 2);
}

export function openWindow(args, env = {}) {
  if (!hasDisplay()) throw new ScriptError(NO_DISPLAY);
  const hasGpu = process.platform !== 'linux' || existsSync('/dev/dri');
  return launch({
    args: [...args, ...(hasGpu ? [] : ['--disable-gpu'])],
    env: { ...env, MUSTER_LAUNCHED: '1' },
    // The app stops its subagents before it quits. On Windows any signal would kill it at once.
    stop: (child) => child.stdin.write('quit\n'),
  });
}
