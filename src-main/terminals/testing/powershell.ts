import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fromCondaForge, fromDebian } from '../../../real/projects/toolchains';
import { shellWord } from '../../common/shell-word';

/** Installs PowerShell 7, and returns a `pwsh` that finds a stand-in for the part of kernel32.dll that the driver uses. */
export async function installPowerShell() {
  const [bin] = await Promise.all([fromCondaForge('powershell', 'pwsh'), fromDebian('gcc', 'libc6-dev')]);
  const dir = mkdtempSync(join(tmpdir(), 'muster-pwsh-'));
  execFileSync('cc', ['-shared', '-fPIC', '-o', join(dir, 'kernel32.dll'), join(import.meta.dirname, 'kernel32.c')]);
  const pwsh = join(dir, 'pwsh');
  const variables = `LD_LIBRARY_PATH=${shellWord(dir)} POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off`;
  writeFileSync(pwsh, `#!/bin/sh\n${variables} exec ${shellWord(join(bin, 'pwsh'))} "$@"\n`, { mode: 0o755 });
  return { pwsh, [Symbol.dispose]: () => rmSync(dir, { recursive: true }) };
}
