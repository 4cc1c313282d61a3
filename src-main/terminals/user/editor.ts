import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ProblemError } from '../../../src-shared/problem';
import { type Platform, THIS_PLATFORM } from '../../common/platform';
import { shellWord } from '../../common/shell-word';
import { ownEnvironment } from '../environment';
import { loginEnvironmentLoaded, userEnvironment } from '../login-environment';
import { findCommand, findProgram, isFolder, searchPath } from '../paths';

const KNOWN = ['code', 'cursor', 'windsurf', 'zed', 'codium', 'subl', 'idea', 'webstorm', 'pycharm', 'goland'];
const CURE = 'Set the command that opens a folder in your editor, such as `code`, in Settings → General → Editor.';
/** An editor that has not failed by then has started. */
const START_MS = 2500;
const NOT_FOUND = [127, 9009];
/** On macOS an editor's command is on the PATH only if the user has asked the editor to put it there. */
const IN_APPLICATIONS = [
  'Visual Studio Code.app/Contents/Resources/app/bin/code',
  'Cursor.app/Contents/Resources/app/bin/cursor',
  'Zed.app/Contents/MacOS/cli',
  'Sublime Text.app/Contents/SharedSupport/bin/subl',
];

/** Returns the path of a known editor's command, or null if none is installed. */
export function findEditor(platform: Platform): string | null {
  const onPath = KNOWN.values()
    .map((name) => findCommand(name, searchPath(), platform))
    .find(Boolean);
  const folders = platform === 'darwin' ? ['/Applications', join(homedir(), 'Applications')] : [];
  return (
    onPath ??
    IN_APPLICATIONS.values()
      .map((path) => findProgram(path, folders, platform))
      .find(Boolean) ??
    null
  );
}

/** Opens a folder with the command that the user has set, or else a known editor. The editor outlives Muster. */
export async function openInEditor(setting: string | null, dir: string): Promise<void> {
  await loginEnvironmentLoaded();
  const editor = setting?.trim() || findEditor(THIS_PLATFORM);
  if (!editor) throw new ProblemError(`No editor was found on your PATH. ${CURE}`);
  const isWindows = THIS_PLATFORM === 'win32';
  const isPath = existsSync(editor) && !isFolder(editor);
  const program = isPath ? (isWindows ? `"${editor}"` : shellWord(editor)) : editor;
  // The folder goes in a variable, so that no character of its name is read as part of the command.
  const child = spawn(`${program} ${isWindows ? '"%MUSTER_FOLDER%"' : '"$MUSTER_FOLDER"'}`, {
    shell: true,
    cwd: homedir(),
    env: { ...ownEnvironment(userEnvironment()), MUSTER_FOLDER: dir },
    // On Windows a detached shell would show a console, and what the shell starts outlives Muster anyway.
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
