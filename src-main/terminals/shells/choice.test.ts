import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chooseShell } from './choice';

const git = (root: string) => ['cmd/git.exe', 'bin/bash.exe', 'usr/bin/bash.exe'].map((part) => `${root}/${part}`);
const OLD_POWERSHELL = 'Windows/System32/WindowsPowerShell/v1.0/powershell.exe';
const WSL = ['Windows/System32/bash.exe', 'Local/Microsoft/WindowsApps/bash.exe'];

/** Makes a drive that holds these programs. The PATH starts with the folders of WSL's two `bash.exe`. */
function drive(programs: string[], path: string[] = []) {
  const top = mkdtempSync(join(tmpdir(), 'muster-drive-'));
  onTestFinished(() => rmSync(top, { recursive: true }));
  for (const program of [...WSL, OLD_POWERSHELL, ...programs]) {
    mkdirSync(dirname(join(top, program)), { recursive: true });
    writeFileSync(join(top, program), '');
  }
  const env = {
    PATH: [...WSL.map((program) => dirname(program)), ...path].map((dir) => join(top, dir)).join(delimiter),
    ProgramFiles: join(top, 'Program Files'),
    LOCALAPPDATA: join(top, 'Local'),
    USERPROFILE: join(top, 'User'),
    SystemRoot: join(top, 'Windows'),
  };
  return { top, env };
}

test.each<[string, string, string[], string[]?]>([
  ['the Git on the PATH', 'Tools/bin/bash.exe', [...git('Tools'), ...git('Program Files/Git')], ['Tools/cmd']],
  [
    'the Git that started it',
    'Tools/bin/bash.exe',
    [...git('Tools'), 'Tools/mingw64/bin/git.exe'],
    ['Tools/mingw64/bin'],
  ],
  ['a Git that is not on the PATH', 'Program Files/Git/bin/bash.exe', git('Program Files/Git')],
  ["one user's Git", 'Local/Programs/Git/bin/bash.exe', git('Local/Programs/Git')],
  [
    "the Git behind Scoop's shim",
    'User/scoop/apps/git/current/bin/bash.exe',
    ['User/scoop/shims/git.exe', ...git('User/scoop/apps/git/current')],
    ['User/scoop/shims'],
  ],
  ['PowerShell 7', 'Program Files/PowerShell/7/pwsh.exe', ['Program Files/PowerShell/7/pwsh.exe']],
  ["the Store's PowerShell 7", 'Local/Microsoft/WindowsApps/pwsh.exe', ['Local/Microsoft/WindowsApps/pwsh.exe']],
  ["Windows PowerShell before WSL's bash", OLD_POWERSHELL, []],
  ['Windows PowerShell beside MinGit', OLD_POWERSHELL, ['MinGit/cmd/git.exe', 'MinGit/usr/bin/sh.exe'], ['MinGit/cmd']],
  ["Windows PowerShell before Cygwin's bash", OLD_POWERSHELL, ['cyg/bin/git.exe', 'cyg/bin/bash.exe'], ['cyg/bin']],
])('on Windows it takes %s', (_, expected, programs, path) => {
  const { top, env } = drive(programs, path);
  expect(chooseShell('win32', { kind: 'local' }, env).file).toBe(join(top, expected));
});

test('the setting decides, and a Git Bash that it asks for is never replaced silently', () => {
  const { env } = drive(git('Program Files/Git'));
  expect(chooseShell('win32', { kind: 'local', shell: 'powershell' }, env).name).toBe('Windows PowerShell');
  expect(() => chooseShell('win32', { kind: 'local', shell: 'bash' }, drive([]).env)).toThrow(
    'Install Git for Windows',
  );
  expect(chooseShell('linux', { kind: 'local', shell: 'powershell' }, env).kind).toBe('posix');
});

test('a container has Linux and sh, whatever the host', () => {
  expect(chooseShell('win32', { kind: 'docker' })).toMatchObject({ kind: 'posix', name: 'sh', platform: 'linux' });
});
