import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fromCondaForge } from '../../../real/projects/toolchains';
import { standInForWindowsPrograms } from '../testing/sweeps';
import { listeners } from './listeners';

/** The two commands that only Windows has. Process 0 is its own parent there, and a line ends in CR LF. */
const CMDLETS = `
function Get-CimInstance { (0, 0), (10, 4), (30, 20), (20, 10), (50, 44), (60, 4) | % { [pscustomobject]@{ ProcessId = [uint32]$_[0]; ParentProcessId = [uint32]$_[1] } } }
function Get-NetTCPConnection { (30, "::1", 5173), (50, "0.0.0.0", 3000), (60, "::", 445) | % { [pscustomobject]@{ OwningProcess = [uint32]$_[0]; LocalAddress = $_[1]; LocalPort = [uint16]$_[2] } } }
`;

test.runIf(process.platform === 'linux')(
  "on Windows, a socket is the shell's own if a descendant holds it",
  async () => {
    const pwsh = join(await fromCondaForge('powershell', 'pwsh'), 'pwsh');
    const script = `#!/bin/sh\n'${pwsh}' "$1" "$2" "$3" '${CMDLETS}'"$4" | sed 's/$/\\r/'\n`;
    standInForWindowsPrograms({ 'WindowsPowerShell/v1.0/powershell.exe': script });
    expect(await listeners('win32', ['10', '50'])).toEqual([
      { address: '::1', port: 5173, isOwn: true },
      { address: '0.0.0.0', port: 3000, isOwn: true },
      { address: '::', port: 445, isOwn: false },
    ]);
  },
);
