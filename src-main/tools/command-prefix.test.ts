import { expect, test } from 'vitest';
import { commandPrefix } from './command-prefix';

const SHELLS = ['posix', 'git-bash', 'powershell'] as const;

test.each([
  ['npm test -- orders', 'npm test'],
  ['  git   status -s\n', 'git status'],
  ['git commit -m "Fix (a); b"', 'git commit'],
  ['npm run build --silent', 'npm run build'],
  ['npx vitest run', 'npx vitest'],
  ['python3 -m pytest -x', 'python3 -m pytest'],
  ['node scripts/check.js a', 'node scripts/check.js'],
  ['ls src', 'ls'],
  ['tsc --noEmit', 'tsc'],
  ['make test', 'make test'],
  ['./gradlew build', './gradlew build'],
  ['git stash list', 'git stash list'],
])('%s is covered by %s', (command, prefix) => {
  expect(SHELLS.map((shell) => commandPrefix(command, shell))).toEqual([prefix, prefix, prefix]);
});

test.each([
  ['compound', ['npm test && ls', 'ls; ls', 'ls | wc', 'ls &', 'ls\nls', 'ls\rls', '(ls)', "ls #'\nls #'"]],
  ['substituted', ['ls $(pwd)', 'ls `pwd`', 'ls "$HOME"', 'ls {a,b}', 'l* a', 'ls "a', 'ls \\"; ls \\"']],
  ['redirected', ['ls > a', 'cat < a', 'cat <<E', 'ls 2>&1']],
  ['an interpreter', ['bash', 'sh -c ls', 'node -e 1', '/usr/bin/python3.12 -c 1', 'npx node a', 'uv run python a']],
  [
    'a wrapper',
    ['sudo ls', 'env ls', 'xargs ls', 'A=1 ls', 'find .', 'npx sudo ls', 'npm exec -- ls', 'uv run timeout 1 ls'],
  ],
  ['open-ended', ['', 'git', 'git -c a=b status', 'git config a b', 'git diff --output=a', 'rg --pre a b', 'rm a']],
  ['disguised', ['"sudo" ls', "git 'config' a b", 'make "clean"', "git diff --out''put=a"]],
])('a command that is %s can only be allowed once', (_kind, commands) => {
  expect(commands.filter((command) => SHELLS.some((shell) => commandPrefix(command, shell) !== null))).toEqual([]);
});

test.each([
  [
    'has curly quotes, which end a string',
    ["echo 'a’; rm b; echo ‘c'", 'echo "a”; rm b; echo “c"', 'echo "a„; rm b; „"'],
  ],
  ['has a long dash, which starts an option', ['ls –Force', 'git diff —output=a']],
  ['is an alias that removes or moves', ['ri a', 'RD a', 'erase a', 'del a', 'mi a b', 'move a b', 'ren a b', 'clc a']],
  ['is a cmdlet that does', ['Move-Item a b', 'Clear-Content a', 'Microsoft.PowerShell.Management\\Remove-Item a']],
  ['runs anything', ['saps a', 'ii a', 'icm a', 'Set-Alias ls rm', 'C:\\Windows\\System32\\cmd.exe /c a', 'npm.ps1']],
  ['hides an option', ['git diff @options', 'git diff "a"--output=b', 'git diff a,--output=b', 'git diff --% a']],
])('in PowerShell, a command that %s can only be allowed once', (_kind, commands) => {
  expect(commands.filter((command) => commandPrefix(command, 'powershell') !== null)).toEqual([]);
});

test.each(['git-bash', 'powershell'] as const)('in %s, what cmd.exe would read again is allowed only once', (shell) => {
  const commands = ['./gradlew.bat test "a&calc"', "mvn.cmd test 'a|b'", "npm test '%PATH%'", 'taskkill /im a.exe'];
  expect(commands.filter((command) => commandPrefix(command, shell) !== null)).toEqual([]);
});

test("each shell's own way of writing can be allowed", () => {
  expect(commandPrefix('.\\gradlew.bat test', 'powershell')).toBe('.\\gradlew.bat test');
  expect(commandPrefix('Set-Location src\\app', 'powershell')).toBe('Set-Location');
  expect(commandPrefix('npm install @types/node', 'powershell')).toBe('npm install');
  expect(commandPrefix("git commit -m 'It’s a & b'", 'posix')).toBe('git commit');
  expect(commandPrefix('ri Array.new', 'posix')).toBe('ri');
});
