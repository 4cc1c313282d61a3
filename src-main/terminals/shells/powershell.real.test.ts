import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { powerShellWord } from '../../common/shell-word';
import { fixture, outputOf, PLAIN, run, writeFiles } from '../testing/fixture';
import { installPowerShell } from '../testing/powershell';
import { standInForWindowsShells } from '../testing/windows-shells';

let pwsh = '';

function usePowerShell() {
  standInForWindowsShells({ bash: false, pwsh });
  const made = fixture(PLAIN, { platform: 'win32' });
  return { ...made, terminal: made.open() };
}

describe.runIf(process.platform === 'linux')('a terminal in PowerShell', () => {
  beforeAll(async () => {
    const installed = await installPowerShell();
    ({ pwsh } = installed);
    return () => installed[Symbol.dispose]();
  }, 600_000);

  test('gives the exit code of whatever a model writes, and keeps its shell', async () => {
    const { terminal } = usePowerShell();
    await run(terminal, '$kept = "é✓"; function Show-Kept { $kept }');
    const cases: [string, number, (string | RegExp)?][] = [
      ['sh -c "exit 3"', 3, ''],
      ['sh -c "exit 3"; return', 3, ''],
      ['sh -c "exit 3"; break', 3, ''],
      ['sh -c "exit 3"; if ($?) { "next" }', 3, ''],
      ['sh -c "exit 3" | Select-Object -Last 1', 3, ''],
      ['sh -c "exit 3" || "handled"', 0, 'handled\n'],
      ['Get-Item missing; return', 1, /Cannot find path/],
      ['"before"; exit 4; "after"', 4, 'before\n'],
      ['[pscustomobject]@{ Name = "row" }; exit', 0, /Name\s+-+\s+row/],
      ['throw "thrown"', 1, 'thrown\n'],
      ['no-such-program', 1, /is not recognized as a name of a cmdlet/],
      ['no-such-program; "after"', 1, /try again\.\n$/],
      ['$ErrorActionPreference = "Stop"; Set-StrictMode -Version Latest; Get-Item missing; "after"', 1, /^Cannot.*\n$/],
      ['if (', 1, /^At line:1 .*\n\+ if \(/],
      ['} finally {', 1, /Unexpected token/],
      ['continue', 0, ''],
      ['# only a comment', 0, ''],
      ['using namespace System.IO\n[Path]::GetFileName("a/b")', 0, 'b\n'],
      ['param($a = 1) $a', 0, '1\n'],
      ['trap { continue }; throw "trapped"; "after"', 0, 'after\n'],
      ['cat', 0, ''],
      ['sh -c "read line"', 1, ''],
      ['[Console]::ReadLine()', 0, ''],
      ['Read-Host', 1, /NonInteractive/],
      // This is the error into which version 5.1 turns a line of a program's stderr.
      ['Write-Error "a warning" -ErrorId NativeCommandError 2>&1', 0, 'a warning\n'],
      ['Write-Error "a warning" -ErrorId NativeCommandError 2>&1; if ($?) { "the tests" }', 1, 'a warning\n'],
      [`"${'x'.repeat(20_000)}".Length`, 0, '20000\n'],
    ];
    for (const [command, exitCode, text = ''] of cases) {
      const output = typeof text === 'string' ? text : expect.stringMatching(text);
      expect(await run(terminal, command), command).toEqual({ exitCode, output, timedOut: false, notes: [] });
      expect(await run(terminal, 'Show-Kept'), command).toMatchObject({ exitCode: 0, output: 'é✓\n' });
    }
  });

  test('has .NET work in its folder, and gives a new shell the folder and variables of the last', async () => {
    const { terminal, root } = usePowerShell();
    const name = 'it’s [a] dir';
    writeFiles(root, { [`${name}/kept`]: '' });
    await run(terminal, '[IO.File]::WriteAllText("top", "1")');
    await run(terminal, `Set-Location -LiteralPath ${powerShellWord(name)}; [IO.File]::WriteAllText("inner", "2")`);
    expect(['top', `${name}/inner`].map((path) => readFileSync(join(root, path), 'utf8'))).toEqual(['1', '2']);

    const mark = await outputOf(terminal, '$env:KEPT = "a b"; Remove-Item Env:PAGER; $env:AGENT_PROCESS_MARK');
    const stop = new AbortController();
    const stopped = await run(terminal, '"on"; Start-Sleep 99', { signal: stop.signal, onOutput: () => stop.abort() });
    expect(stopped).toMatchObject({ exitCode: null, output: 'on\n' });
    const now = await outputOf(terminal, '"$PWD"; $env:KEPT; Test-Path Env:PAGER; $env:AGENT_PROCESS_MARK');
    expect(now.split('\n')).toEqual([join(root, name), 'a b', 'False', expect.stringMatching(/^\d+$/), '']);
    expect(now).not.toContain(mark);
  });

  test('has scripts that version 5.1 reads alike in any code page', () => {
    for (const name of ['driver.ps1', 'command.ps1'])
      expect(readFileSync(join(import.meta.dirname, name), 'latin1')).toMatch(/^[\n -~]+$/);
  });
});
