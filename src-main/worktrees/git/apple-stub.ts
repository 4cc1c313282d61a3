import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { ProblemError } from '../../../src-shared/problem';
import { type Platform, THIS_PLATFORM } from '../../common/platform';

let checkedPath: string | undefined;

/**
 * On macOS `/usr/bin/git` only passes a command on to the git of Apple's developer tools. Without them it opens a
 * dialog each time that it is started. This throws in that case, having asked only `xcode-select`, which opens none.
 */
export async function requireDeveloperTools(platform: Platform = THIS_PLATFORM, system = '/usr/bin'): Promise<void> {
  if (platform !== 'darwin') return;
  const path = process.env.PATH ?? system;
  if (checkedPath === path) return;
  const folder = path.split(delimiter).find((dir) => existsSync(join(dir, 'git')));
  if (folder === system && !(await hasRealGit(system))) {
    throw new ProblemError(
      "Git is not installed: this Mac lacks Apple's command line tools. Run `xcode-select --install` in Terminal, and try again.",
    );
  }
  checkedPath = path;
}

/** After an upgrade of macOS the tools' folder may still be named, though it is empty. */
function hasRealGit(system: string): Promise<boolean> {
  return promisify(execFile)(join(system, 'xcode-select'), ['--print-path']).then(
    ({ stdout }) => existsSync(join(stdout.trim(), 'usr', 'bin', 'git')),
    () => false,
  );
}
