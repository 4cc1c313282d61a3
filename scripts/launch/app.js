import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { APP, FORM } from '../form.js';
import { IS_ROOT_USER, ROOT, say, ScriptError } from '../process.js';
import { chromiumSandboxCure } from '../set-up/apparmor.js';
import { electronPath } from '../set-up/electron.js';

/** On Windows, Ctrl+Break arrives as SIGBREAK, and the closing of the console as SIGHUP. */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'];
const DRAIN_MS = 1000;
const INTERRUPTED = 130;

/** Lines of stderr that are hidden: Chromium's log, except for fatal errors, and warnings from libraries. */
const NOISE = [
  /^\[[\d:/.]+:(ERROR|WARNING|INFO|VERBOSE\d*):/,
  /^(libva error|MESA|Fontconfig (warning|error)|dbus-daemon\b)/,
  /^\(\w+:\d+\): [\w-]+-(WARNING|CRITICAL) \*\*/,
  /^\(node:\d+\) ExperimentalWarning: (SQLite|SOCKS5)/,
  /^\(Use `\S+ --trace-warnings/,
];

/** Returns the arguments that tell Electron which app to run. */
function entryPoint() {
  if (FORM === 'packaged') return [];
  const build = process.env.MUSTER_BUILD;
  if (!build) return [APP];
  const entry = resolve(ROOT, build, 'main', 'index.js');
  if (!existsSync(entry)) throw new ScriptError(`MUSTER_BUILD names a folder with no build: ${entry} is missing.`, 2);
  return [entry];
}

function start(...how) {
  try {
    return spawn(...how);
  } catch (error) {
    if (error.code !== 'E2BIG') throw error;
    throw new ScriptError('The prompt is too long for a command line. Pipe it in: muster run < prompt.txt', 2);
  }
}

function relayErrors(child) {
  createInterface({ input: child.stderr }).on('line', (line) => {
    if (!NOISE.some((pattern) => pattern.test(line))) process.stderr.write(`${line}\n`);
    if (/SUID sandbox helper|No usable sandbox/.test(line)) say(chromiumSandboxCure(child.spawnfile));
  });
}

/**
 * Runs the app, and resolves with its exit code. The first signal calls `stop` with the app's process, and the app then
 * has `stopDeadlineMs` to end before it is killed. `attach` is given the process and a function that stops it.
 */
export function launch({ args, env, stop, stopDeadlineMs = 20_000, attach }) {
  const electron = electronPath();
  if (!electron) throw new ScriptError('Electron is not installed. Unset MUSTER_BUILD, and it will be.');
  const isWindows = process.platform === 'win32';
  const child = start(electron, [...entryPoint(), ...(IS_ROOT_USER ? ['--no-sandbox'] : []), ...args], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined, MUSTER_CLI: undefined, ...env },
    // The app leaves the terminal's process group, so that Ctrl+C cannot make Chromium quit in the middle of a Stop.
    detached: true,
    // A detached process on Windows has no console to write to, so its stdout is piped through this process.
    stdio: ['pipe', isWindows ? 'pipe' : 'inherit', 'pipe'],
  });
  child.stdout?.pipe(process.stdout);
  relayErrors(child);

  let deadline;
  const interrupt = () => {
    if (deadline) return;
    deadline = setTimeout(() => child.kill('SIGKILL'), stopDeadlineMs).unref();
    stop(child);
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  attach?.(child, interrupt);
  // A write fails when its reader has gone, as in `2>&1 | head`, and that must not crash the launcher.
  for (const stream of [process.stdout, process.stderr, child.stdin]) stream.on('error', () => {});

  return new Promise((done, fail) => {
    child.once('error', (error) => fail(new ScriptError(`Electron could not be started: ${error.message}`)));
    // A process that the app started may hold the pipes open, so they are closed shortly after the app exits.
    child.once('exit', () => setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), DRAIN_MS).unref());
    child.once('close', (code, signal) => {
      // After a Ctrl+C the handlers stay, so that a second Ctrl+C cannot cut off the last of the output.
      if (!deadline) for (const name of SIGNALS) process.off(name, interrupt);
      if (signal && !deadline) say(`The app was ended by ${signal}.`);
      done(code ?? (deadline ? INTERRUPTED : 128 + constants.signals[signal]));
    });
  });
}
