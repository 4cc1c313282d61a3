import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findProgram, searchPath } from '../paths';
import type { TerminalFolder } from '../private-folders';
import script from './stand-in.sh?raw';

/** Returns the PATH with a `git` and an `mv` at its front that can move any folder of an overlay. */
export function withStandIns(path: string, { control }: TerminalFolder, bwrap: string): string {
  const dir = join(control, 'bin');
  if (!existsSync(dir)) {
    mkdirSync(join(dir, 'real'), { recursive: true });
    symlinkSync(bwrap, join(dir, 'real', 'bwrap'));
    for (const name of ['git', 'mv']) {
      const real = findProgram(name, searchPath(path));
      if (!real) continue;
      symlinkSync(real, join(dir, 'real', name));
      writeFileSync(join(dir, name), script, { mode: 0o755 });
    }
  }
  return dir + delimiter + path;
}
