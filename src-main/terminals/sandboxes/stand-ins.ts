import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { shellWord } from '../../common/shell-word';
import type { Environment } from '../environment';
import { findProgram, searchPath } from '../paths';
import type { TerminalFolder } from '../private-folders';
import script from './stand-in.sh?raw';

/** Returns the variables that put a `git` and an `mv` first on the PATH which can move any folder of an overlay. */
export function withStandIns(
  path: string,
  { control }: TerminalFolder,
  bwrap: string,
  { BASH_ENV }: Environment,
): Environment {
  const dir = join(control, 'bin');
  const onLogin = join(dir, 'on-login');
  if (!existsSync(dir)) {
    mkdirSync(join(dir, 'real'), { recursive: true });
    symlinkSync(bwrap, join(dir, 'real', 'bwrap'));
    // Models often run `bash -lc`, whose profile sets the PATH anew.
    writeFileSync(onLogin, `if shopt -q login_shell; then PATH=${shellWord(dir)}:$PATH; fi\n`);
    for (const name of ['git', 'mv']) {
      const real = findProgram(name, searchPath(path));
      if (!real) continue;
      symlinkSync(real, join(dir, 'real', name));
      writeFileSync(join(dir, name), script, { mode: 0o755 });
    }
  }
  return { PATH: dir + delimiter + path, BASH_ENV: BASH_ENV ?? onLogin };
}
