import { fstatSync } from 'node:fs';
import { launch } from './app.js';
import { inputKind, passOnInput, streamInput } from './input.js';

/** The app gives up saving and prints its result before this deadline, so only an app that hangs is killed. */
const STOP_DEADLINE_MS = 150_000;
const STOPPING = 'Stopped. Saving the work so far…\n';

/** Runs the command line. The arguments go in the environment, where Chromium cannot take a prompt for a switch. */
export function runCli(args) {
  const isServer = args[0] === 'mcp';
  const input = isServer ? inputKind() && 'stream' : args.includes('run') ? inputKind() : undefined;
  return launch({
    args: [...(process.platform === 'linux' ? ['--ozone-platform=headless'] : []), '--disable-gpu'],
    env: { ...variablesFor(args), MUSTER_CLI_INPUT: input },
    stop(child) {
      // The app takes the end of its stdin as Stop, so it also stops when this process is killed outright.
      child.stdin.end();
      if (!isServer) process.stderr.write(STOPPING);
    },
    stopDeadlineMs: STOP_DEADLINE_MS,
    attach(child, interrupt) {
      if (input === 'stream') streamInput(child, interrupt);
      else if (input) passOnInput(child);
      if (process.platform !== 'win32') passOnSuspension(child);
      process.stdout.on('error', interrupt);
      // With `2>&1 | head`, a progress line on stderr is the first write to fail once the answer's reader has gone.
      process.stderr.on('error', () => sharesOutput() && interrupt());
    },
  });
}

/** Splits the arguments over several variables, since one holds 128 KB on Linux and 32,767 characters on Windows. */
function variablesFor(args) {
  const parts = JSON.stringify(args).match(/.{1,15000}/gsu);
  return Object.fromEntries(parts.map((part, index) => [index ? `MUSTER_CLI_${index}` : 'MUSTER_CLI', part]));
}

function sharesOutput() {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.dev === err.dev && out.ino === err.ino;
}

/** Ctrl+Z reaches only this process, so this process tells the app through the app's stdin. */
function passOnSuspension(child) {
  const suspend = () => {
    child.stdin.write('suspend\n', () => {
      // With no listener, SIGTSTP suspends this process, and `process.kill` returns after `fg` or `bg`.
      process.off('SIGTSTP', suspend);
      process.kill(process.pid, 'SIGTSTP');
      process.on('SIGTSTP', suspend);
      child.stdin.write('continue\n');
    });
  };
  process.on('SIGTSTP', suspend);
}
