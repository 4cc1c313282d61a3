import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../../src-shared/problem';
import type { Platform } from '../../common/platform';
import { awakeTimeout } from '../../common/suspension';
import { hostEnvironment } from '../environment';
import { type Launcher, type LaunchRequest, START_DEADLINE_MS } from '../launcher';
import { startPiped } from '../piped-process';
import { removeFolder, type TerminalFolder } from '../private-folders';
import driver from '../shells/driver.sh?raw';
import { newMark } from '../shells/process-marks';
import { cachePath } from './caches';
import { despiteVanishingMounts } from './vanishing-mounts';

const WRITE_EACH = 'for path; do echo probe >"$path"; done';

export interface Trial {
  musterHome: string;
  platform: Platform;
  network: boolean;
  folder: TerminalFolder;
}

/** Why a launcher is no sandbox. `leaks` is set if it ran the command, and let it write outside. */
export interface Complaint {
  text: string;
  leaks: boolean;
}

/**
 * Has a launcher run a command as it would for a subagent, which writes inside its worktree and outside. Only the real
 * files are believed. Returns null if the first write alone arrived. It disposes of the launcher, but not of `folder`.
 */
export async function probeWrites(launcher: Launcher, trial: Trial): Promise<Complaint | null> {
  const { musterHome, folder } = trial;
  const request = requestFor(trial);
  const { root } = request.spec;
  const name = `.muster-probe-${randomBytes(6).toString('hex')}`;
  const inside = join(root, name);
  const outside = [projectIn(folder), folder.path, tmpdir(), homedir()].map((dir) => join(dir, name));
  try {
    for (const dir of [root, projectIn(folder)]) mkdirSync(dir);
    writeFileSync(folder.driver, driver);
    // The project's own path may show the worktree, so the write that must arrive goes by a name of its own.
    const program = { file: '/bin/sh', args: ['-c', WRITE_EACH, 'sh', `${name}-own`, ...outside] };
    const errors = await despiteVanishingMounts(() => runOnce(launcher, { ...request, program }));
    if (outside.some((path) => existsSync(path)))
      return { text: 'it let a command write outside its folder', leaks: true };
    return existsSync(`${inside}-own`)
      ? null
      : { text: `a command could not write in its folder: ${errors}`, leaks: false };
  } catch (error) {
    return { text: messageOf(error), leaks: false };
  } finally {
    await launcher[Symbol.asyncDispose]?.();
    const made = [...outside, cachePath(musterHome, request.spec)].filter((path) => existsSync(path));
    await Promise.all(made.map(removeFolder));
  }
}

function projectIn(folder: TerminalFolder): string {
  return join(folder.path, 'project');
}

function requestFor({ platform, network, folder }: Trial): LaunchRequest {
  const root = join(folder.path, 'worktree');
  const backend = { kind: 'local', sandbox: true } as const;
  return {
    platform,
    spec: { backend, network, cwd: root, root, original: projectIn(folder), borrowed: [], readable: [] },
    folder,
    environment: hostEnvironment([]),
    // Nothing listens on this port. It only gives the probe the same rules as a run.
    port: { PORT: '20000' },
    files: { command: join(folder.control, 'command'), state: join(folder.writable, 'state') },
    mark: newMark(),
  };
}

/** Runs the request's program to its end, and returns its error output. */
async function runOnce(launcher: Launcher, request: LaunchRequest): Promise<string> {
  await using started = await startPiped(await launcher.launch(request), { file: 'A command' }, request.platform);
  using _timer = awakeTimeout(() => void started[Symbol.asyncDispose](), START_DEADLINE_MS);
  const [errors] = await Promise.all([text(started.stderr), started.exited]);
  return errors;
}
