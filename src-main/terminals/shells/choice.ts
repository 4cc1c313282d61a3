import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import type { WindowsShell } from '../../../src-shared/settings/shell';
import type { Platform } from '../../common/platform';
import { findProgram, findSystemProgram, searchPath } from '../paths';

/** The language that a command is written in. Git Bash speaks POSIX, but runs the programs of Windows. */
export type ShellKind = 'posix' | 'git-bash' | 'powershell';

export interface ShellChoice {
  kind: ShellKind;
  name: 'bash' | 'sh' | 'Git Bash' | 'PowerShell' | 'Windows PowerShell';
  file: string;
  /** The system that the shell runs on, which in a container is not the host's. */
  platform: Platform;
  /** For a container's shell, the system of the user's machine. */
  host?: Platform;
}

/** The part of a terminal's backend that decides its shell. */
export interface ShellWish {
  kind: string;
  shell?: WindowsShell | undefined;
}

/** MinGit, MSYS2 and Cygwin each lack one of these, and so do WSL's two programs that are called bash.exe. */
const PARTS_OF_GIT = ['cmd/git.exe', 'bin/bash.exe', 'usr/bin/bash.exe'];

/** Returns the shell that runs a terminal's commands. Throws if the settings ask for one that is not installed. */
export function chooseShell(platform: Platform, backend: ShellWish, env = process.env): ShellChoice {
  if (backend.kind !== 'local') return { kind: 'posix', name: 'sh', file: 'sh', platform: 'linux', host: platform };
  if (platform !== 'win32') {
    const file = posixShell();
    return { kind: 'posix', name: file.endsWith('bash') ? 'bash' : 'sh', file, platform };
  }
  const bash = backend.shell === 'powershell' ? undefined : findGitBash(env);
  if (bash) return { kind: 'git-bash', name: 'Git Bash', file: bash, platform };
  if (backend.shell !== 'bash') return findPowerShell(env);
  throw new ProblemError(
    "Git Bash was not found. Install Git for Windows, or choose another shell in the project's settings.",
    'project',
  );
}

export function posixShell(): string {
  return findSystemProgram('bash') ?? '/bin/sh';
}

/** Returns `bin\bash.exe`, which puts Git's tools on the PATH and then starts the real shell in `usr\bin`. */
export function findGitBash(env = process.env): string | undefined {
  const git = findProgram('git', searchPath(env.PATH), 'win32');
  // The PATH names `cmd` or `bin` in Git's folder, or `mingw64\bin` for a Muster that was started from Git Bash.
  const aroundGit = git ? [dirname(dirname(git)), dirname(dirname(dirname(git)))] : [];
  const usual = [
    under(env.ProgramFiles, 'Git'),
    under(env['ProgramFiles(x86)'], 'Git'),
    under(env.LOCALAPPDATA, 'Programs/Git'),
    under(env.SCOOP, 'apps/git/current'),
    under(env.USERPROFILE, 'scoop/apps/git/current'),
  ].flat();
  const root = [...aroundGit, ...usual].find((dir) => PARTS_OF_GIT.every((part) => existsSync(join(dir, part))));
  return root && join(root, 'bin', 'bash.exe');
}

/** Prefers PowerShell 7 to the Windows PowerShell 5.1 that every Windows has. */
export function findPowerShell(env = process.env): ShellChoice {
  const dirs = [...searchPath(env.PATH), ...under(env.ProgramFiles, 'PowerShell/7')];
  const pwsh = findProgram('pwsh', dirs, 'win32');
  if (pwsh) return { kind: 'powershell', name: 'PowerShell', file: pwsh, platform: 'win32' };
  const file = join(env.SystemRoot ?? 'C:\\Windows', 'System32', 'WindowsPowerShell', 'v1.0', 'powershell.exe');
  return { kind: 'powershell', name: 'Windows PowerShell', file, platform: 'win32' };
}

function under(dir: string | undefined, path: string): string[] {
  return dir ? [join(dir, path)] : [];
}
