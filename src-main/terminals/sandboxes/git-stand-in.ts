import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findProgram, searchPath } from '../paths';
import type { TerminalFolder } from '../private-folders';
import script from './git.sh?raw';

/** Returns the PATH with a git at its front whose `mv` can move a folder of an overlay. */
export function withGitStandIn(path: string, { control }: TerminalFolder): string {
  const dir = join(control, 'bin');
  if (!existsSync(join(dir, 'git'))) {
    const real = findProgram('git', searchPath(path));
    if (!real) return path;
    mkdirSync(join(dir, 'real'), { recursive: true });
    symlinkSync(real, join(dir, 'real', 'git'));
    writeFileSync(join(dir, 'git'), script, { mode: 0o755 });
  }
  return dir + delimiter + path;
}
