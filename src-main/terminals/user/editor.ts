import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ProblemError } from '../../../src-shared/problem';
import { shellWord } from '../../common/shell-word';
import { ownEnvironment } from '../environment';
import { loginEnvironmentLoaded, userEnvironment } from '../login-environment';
import { findProgram, isFolder, searchPath } from '../paths';

const KNOWN = ['code', 'cursor', 'windsurf', 'zed', 'codium', 'subl', 'idea', 'webstorm', 'pycharm', 'goland'];
const CURE = 'Set the command that opens a folder in your editor, such as `code`, in Settings → General → Editor.';
/** An editor that has not failed by then has started. */
const START_MS = 2500;
const NOT_FOUND = [127, 9009];

function findEditor(name: string): string | null {
  const scripts = process.platform === 'win32' ? searchPath().map((dir) => join(dir, `${name}.cmd`)) : [];
  return findProgram(name) ?? scripts.find((path) => existsSync(path)) ?? null;
}

/** Opens a folder with the command that the user has set, or else a known editor. The editor outlives Muster. */
export async function openInEditor(setting: string | null, dir: string): Promise<void> {
  await loginEnvironmentLoaded();
  const editor = setting?.trim() || KNOWN.values().map(findEditor).find(Boolean);
  if (!editor) throw new ProblemError(`No editor was found on your PATH. ${CURE}`);
  const isWindows = process.platform === 'win32';
  const isPath = existsSync(editor) && !isFolder(editor);
  const program = isPath ? (isWindows ? `"${editor}"` : shellWord(editor)) : editor;
  // The folder goes in a variable, so that no character of its name is read as part of the command.
  const child = spawn(`${program} ${isWindows ? '"%MUSTER_FOLDER%"' : '"$MUSTER_FOLDER"'}`, {
    shell: true,
    cwd: homedir(),
    env: { ...ownEnvironment(userEnvironment()), MUSTER_FOLDER: dir },
    detached: !isWindows,
    stdio: 'ignore',
    windowsHide: true,
  });
  child.unref();
  const [code]: unknown[] = await Promise.race([once(child, 'exit'), delay(START_MS, [0])]);
  if (typeof code !== 'number' || code === 0) return;
  const how = NOT_FOUND.includes(code) ? 'was not found' : `ended with exit code ${code}`;
  throw new ProblemError(`The editor \`${editor}\` ${how}. ${CURE}`);
}
