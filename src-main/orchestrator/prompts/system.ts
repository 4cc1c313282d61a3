import type { Platform } from '../../common/platform';
import type { ShellChoice } from '../../terminals/shells/choice';
import { shellTitle } from '../../terminals/shells/version';
import type { Facts } from '../../workspaces/remote/facts';

const SYSTEMS: Partial<Record<Platform, string>> = { darwin: 'macOS', win32: 'Windows', linux: 'Linux' };

/** The mistakes that models make in each shell, because they expect a recent bash on Linux. */
const WARNINGS: Partial<Record<ShellChoice['name'], string>> = {
  'Git Bash':
    'Write paths with forward slashes, and give other tools C:/dir where it prints /c/dir. Redirect to /dev/null, never to nul. `ln -s` makes a copy. It rewrites an argument that starts with / as a path, unless MSYS_NO_PATHCONV=1 is set.',
  PowerShell: 'Write PowerShell, not bash.',
  'Windows PowerShell':
    'Write PowerShell, not bash. This version has no && or ||, so use `a; if ($?) { b }`. It drops double quotes inside the arguments of a program, and `2>&1` makes $? false, so test $LASTEXITCODE. It reads UTF-8 only with `-Encoding UTF8`, and starts what it writes with a BOM, so use the file tools for text.',
};
const WINDOWS_PATHS = 'The terminal knows C:\\dir as /mnt/c/dir, so give the file tools relative paths.';
const ON_MACOS = 'Its sed, find and other tools are those of BSD.';
const OLD_BASH = 'This bash has no associative arrays, mapfile, ** or ${name,,}.';

/** Tells a model of the system of another machine. A pod's is not known until it runs. */
export function describeMachine(facts: Facts | undefined): string {
  if (!facts) return 'The system is Linux, with bash if the image has it, and otherwise sh.';
  const { platform, shell, hasGit } = facts;
  return [
    `The system is ${SYSTEMS[platform]}, with ${shell}.`,
    platform === 'darwin' && ON_MACOS,
    !hasGit && 'It has no git.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Tells a model which system and shell its commands run in. */
export async function describeSystem(shell: ShellChoice): Promise<string> {
  const { platform, name, host = platform } = shell;
  // Every Linux has a recent bash, so a first request there need not wait for a process to say so.
  const title = platform === 'linux' ? name : await shellTitle(shell);
  return [
    `The system is ${SYSTEMS[platform] ?? platform}, with ${title}.`,
    host !== platform &&
      `It is a container on ${SYSTEMS[host] ?? host}, so native programs among the user's dependencies may need installing again.`,
    host === 'win32' && host !== platform && WINDOWS_PATHS,
    WARNINGS[name],
    platform === 'darwin' && ON_MACOS,
    title.startsWith('bash 3.') && OLD_BASH,
  ]
    .filter(Boolean)
    .join(' ');
}
