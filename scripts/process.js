import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
export const IS_ROOT_USER = process.getuid?.() === 0;

const OLDEST_NODE = '20.19';

/** A failure whose message says what went wrong and what to do, so it is printed without a stack trace. */
export class ScriptError extends Error {
  constructor(message, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Prints a message on stderr, because stdout may carry JSON that another program reads. */
export function say(message) {
  console.error(`muster: ${message}`);
}

/** Runs a script's body, which returns the exit code. */
export async function main(body) {
  try {
    if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0) {
      throw new ScriptError(`This is Node ${process.versions.node}. Install Node ${OLDEST_NODE} or later.`);
    }
    process.exitCode = await body();
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    say(error.message);
    process.exitCode = error.exitCode;
  }
}

export function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'));
}

/** Runs a command in Muster's root folder, and returns whether it succeeded and what it printed. */
export function capture(command, args, options = {}) {
  const result = spawnSync(command, args, { cwd: ROOT, encoding: 'utf8', maxBuffer: Infinity, ...options });
  const stdout = result.stdout ?? '';
  return { ok: result.status === 0, stdout, output: `${stdout}${result.stderr ?? ''}${result.error ?? ''}`.trim() };
}

/** Runs a command that must succeed, and returns its stdout. A failure throws `cure` with the command's output. */
export function demand(command, args, cure, options) {
  const { ok, stdout, output } = capture(command, args, options);
  if (!ok) throw new ScriptError(`${cure}\n\n${output}`);
  return stdout;
}

export function hasCommand(name) {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => folder && existsSync(join(folder, name)));
}

/** Returns the path of a package's script, because the shims in `node_modules/.bin` need a shell on Windows. */
export function binOf(name, command = name, root = ROOT) {
  const folder = join(root, 'node_modules', name);
  const { bin } = readJson(join(folder, 'package.json'));
  return join(folder, typeof bin === 'string' ? bin : bin[command]);
}

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/** Returns the command prefix that provides a display where there is none, and the system packages that it needs. */
export function virtualDisplay() {
  if (hasDisplay()) return { command: [], packages: [] };
  return {
    command: ['xvfb-run', '--auto-servernum', '--server-args=-screen 0 1920x1200x24'],
    packages: ['xvfb', 'xauth'],
  };
}

/** This command prefix is no sandbox. It gives other makers' agents and their model a network that has only loopback. */
export const ONLY_LOOPBACK = ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
