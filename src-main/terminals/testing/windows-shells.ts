import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { shellWord } from '../../common/shell-word';
import { posixShell } from '../shells/choice';
import { layOutSweeper, standInForWindowsPrograms } from './sweeps';

/** Lays this machine's bash out as Git for Windows does: `bin\bash.exe` sets the PATH, and waits for the real shell. */
function layOutGit(root: string) {
  for (const dir of ['cmd', 'bin', 'usr/bin']) mkdirSync(join(root, dir), { recursive: true });
  writeFileSync(join(root, 'cmd/git.exe'), '#!/bin/sh\nexec git "$@"\n', { mode: 0o755 });
  symlinkSync(posixShell(), join(root, 'usr/bin/bash.exe'));
  const wrapper = [
    '#!/bin/sh',
    'export MSYSTEM=MINGW64 PATH="${0%/*/*}/usr/bin:$PATH"',
    // The real one says nothing when its child is killed.
    'exec 3>&2 2>/dev/null',
    '(exec bash.exe "$@" 2>&3 3>&-)',
    'exit',
  ].join('\n');
  writeFileSync(join(root, 'bin/bash.exe'), wrapper, { mode: 0o755 });
  layOutSweeper(root);
}

/**
 * Has an engine whose platform is `win32` find these shells until the test ends: Git Bash unless `bash` is false, and
 * PowerShell 7 if the path of a `pwsh` is given. On Windows itself the real ones are found.
 */
export function standInForWindowsShells({ bash = true, pwsh = '' } = {}) {
  standInForWindowsPrograms();
  if (process.platform === 'win32') return;
  const programs = join(realpathSync(mkdtempSync(join(tmpdir(), 'muster-windows-'))), 'Program Files');
  if (bash) layOutGit(join(programs, 'Git'));
  if (pwsh) {
    mkdirSync(join(programs, 'PowerShell/7'), { recursive: true });
    writeFileSync(join(programs, 'PowerShell/7/pwsh.exe'), `#!/bin/sh\nexec ${shellWord(pwsh)} "$@"\n`, {
      mode: 0o755,
    });
  }
  const before = process.env.ProgramFiles;
  vi.stubEnv('ProgramFiles', programs);
  onTestFinished(() => {
    vi.stubEnv('ProgramFiles', before);
    rmSync(dirname(programs), { recursive: true });
  });
}
