import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { processes } from '../../common/testing/processes';
import { removeFolder } from '../private-folders';
import * as namespaceProbe from '../sandboxes/namespace-probe';
import type { NamespaceSupport } from '../sandboxes/run-namespaces';
import type { Backend, CommandOptions, Terminal, TerminalSpec } from '../terminal';
import { createTerminals } from '../terminals';
import { standInForMacPrograms } from './sweeps';
import { standInForWindowsShells } from './windows-shells';

export const PLAIN: Backend = { kind: 'local', sandbox: false };
export const SANDBOXED: Backend = { kind: 'local', sandbox: true };

/** The results of commands that a mount has refused, as opposed to those that failed for another reason. */
export const READ_ONLY = { exitCode: 1, output: expect.stringContaining('Read-only file system') };
export const BUSY = {
  exitCode: expect.toSatisfy((code) => code > 0),
  output: expect.stringContaining('resource busy'),
};

export function writeFiles(folder: string, files: Record<string, string>, mode?: number) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode });
  }
}

/** A home, a project and a worktree in a temporary folder, and a made-up user's home unless `realUser` is set. */
export function fixture(backend: Backend, { realUser = false, platform = process.platform } = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'muster-terminals-')));
  const home = join(base, 'home');
  const user = join(base, 'user');
  const original = join(base, "the user's project");
  const root = join(home, 'worktrees', 'one');
  for (const folder of [user, original, root]) mkdirSync(folder, { recursive: true });
  if (!realUser) vi.stubEnv('HOME', user);
  if (platform === 'win32' && !process.env.ProgramFiles) standInForWindowsShells();
  if (platform === 'darwin') standInForMacPrograms();
  const terminals = createTerminals({ home, platform, secretVariables: () => ['HOUSE_MODEL'] });
  onTestFinished(async () => {
    await terminals[Symbol.asyncDispose]();
    vi.unstubAllEnvs();
    await removeFolder(base);
  });
  const spec: TerminalSpec = { backend, network: false, cwd: root, root, original, borrowed: [], readable: [] };
  const open = (changes: Partial<TerminalSpec> = {}) =>
    terminals.open({ ...spec, cwd: changes.root ?? root, ...changes });
  return { base, home, user, original, root, terminals, spec, open };
}

/** Has this machine seem to lack something. Null stands for one on which shells cannot share namespaces at all. */
export function useSupport(changes: Partial<NamespaceSupport> | null) {
  const probe = namespaceProbe.probeNamespaces;
  const spy = vi.spyOn(namespaceProbe, 'probeNamespaces').mockImplementation(async (...args) => {
    const { support, whyShared } = await probe(...args);
    const lacksPasta = changes === null || changes.pasta === null;
    return { support: changes && { ...support!, ...changes }, whyShared: lacksPasta ? 'It lacks pasta.' : whyShared };
  });
  onTestFinished(() => spy.mockRestore());
}

export function run(terminal: Terminal, command: string, options: Partial<CommandOptions> = {}) {
  return terminal.run(command, { signal: new AbortController().signal, timeoutSeconds: 30, ...options });
}

export async function outputOf(terminal: Terminal, command: string) {
  return (await run(terminal, command)).output;
}

/** Starts sleepers that are hard to end, and returns once they all run. `find` lists those that are alive. */
export function stubbornProcesses() {
  const seconds = String(100_000 + Math.floor(Math.random() * 800_000));
  const command = [
    `sh -c 'trap "" TERM HUP INT; exec sleep ${seconds}' &`,
    `setsid sleep ${seconds} &`,
    `( (env -i "$(command -v setsid)" "$(command -v sleep)" ${seconds} </dev/null >/dev/null 2>&1 &) & )`,
  ].join('\n');
  const find = () => processes().filter(({ command: line }) => line.endsWith(`sleep\0${seconds}\0`));
  const started = () => vi.waitUntil(() => find().length === 3, { timeout: 30_000, interval: 10 });
  return { command, sleep: `sleep ${seconds}`, find, started };
}
