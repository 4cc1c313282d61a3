import { expect, test } from 'vitest';
import { installPowerShell } from '../terminals/testing/powershell';
import { standInForWindowsShells } from '../terminals/testing/windows-shells';
import { delegates, harness, runs } from './testing/harness';

test.runIf(process.platform === 'linux')(
  'commands that were saved for PowerShell still set up, verify and land a delegation where Git Bash is installed',
  { timeout: 600_000 },
  async () => {
    using installed = await installPowerShell();
    standInForWindowsShells({ pwsh: installed.pwsh });
    const h = await harness(
      {
        main: [delegates([{ goal: 'good' }, { goal: 'bad' }]), 'done'],
        good: [runs('Set-Content good.txt "$env:PREPARED é"'), 'done'],
        bad: [runs("[IO.File]::WriteAllText('bad.txt', 'bad')"), 'done'],
      },
      { platform: 'win32', settings: { mode: 'hands-off' }, files: { 'sub/readme.md': 'hello\n' } },
    );
    h.setProject('setupCommand', "cd sub; $env:PREPARED = 'prepared'");
    h.setProject('landing', { verifyCommand: "sh -c 'test ! -e bad.txt'; if ($?) { Get-Item sub }" });
    await h.turn();

    expect(h.requestsOf('good')[0].system).toMatch(/The system is Windows, with PowerShell 7\.\d+\./);
    expect(h.contents()).toEqual({ 'sub/readme.md': 'hello\n', 'good.txt': 'prepared é\n' });
    expect([h.run('good').landing.state, h.run('bad').landing.state]).toEqual(['landed', 'verify_failed']);
  },
);
