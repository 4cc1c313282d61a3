import { fstatSync } from 'node:fs';
import { launch } from './app.js';
import { inputKind, passOnInput } from './input.js';

/** The app gives up saving before this, and prints its result. Only an app that hangs is killed. */
const STOP_DEADLINE_MS = 150_000;
const STOPPING = 'Stopped. Saving the work so far…\n';

/** The arguments travel in the environment, where Chromium cannot take a prompt for one of its switches. */
export function runCli(args) {
  const input = args.includes('run') ? inputKind() : undefined;
  return launch({
    args: [...(process.platform === 'linux' ? ['--ozone-platform=headless'] : []), '--disable-gpu'],
    env: { ...variablesFor(args), MUSTER_CLI_INPUT: input },
    stop(child) {
      // The end of stdin is the app's Stop. It also comes when this process is killed outright.
      child.stdin.end();
      process.stderr.write(STOPPING);
    },
    stopDeadlineMs: STOP_DEADLINE_MS,
    attach(child, interrupt) {
      if (input) passOnInput(child);
      if (process.platform !== 'win32') passOnSuspension(child);
      process.stdout.on('error', interrupt);
      // With `2>&1 | head`, progress is the first to find that nobody is left to read the answer.
      process.stderr.on('error', () => sharesOutput() && interrupt());
    },
  });
}

/** A variable holds at most 128 KB on Linux, and 32,767 characters on Windows. */
function variablesFor(args) {
  const parts = JSON.stringify(args).match(/.{1,15000}/gsu);
  return Object.fromEntries(parts.map((part, index) => [index ? `MUSTER_CLI_${index}` : 'MUSTER_CLI', part]));
}

function sharesOutput() {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.dev === err.dev && out.ino === err.ino;
}

/** Ctrl+Z reaches only this process, so the app is told on its input. */
function passOnSuspension(child) {
  const suspend = () => {
    child.stdin.write('suspend\n', () => {
      // With no listener the signal has its usual effect, and the call returns at `fg` or `bg`.
      process.off('SIGTSTP', suspend);
      process.kill(process.pid, 'SIGTSTP');
      process.on('SIGTSTP', suspend);
      child.stdin.write('continue\n');
    });
  };
  process.on('SIGTSTP', suspend);
}
