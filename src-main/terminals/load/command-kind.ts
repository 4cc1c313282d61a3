import type { ShellKind } from '../shells/choice';

/** These programs look at files, arrange them or wait, and need little memory and processor time to do it. */
const LIGHT_PROGRAMS = new Set(
  `: [ [[ awk basename break cat cd chmod cmp column comm continue cp curl cut date df diff dir dirname du echo exit
  export false fd file find git grep head hostname id jq kill ln ls lsof mkdir mktemp mv nl od pgrep popd printenv printf
  ps pushd pwd read readlink realpath rg rm rmdir sed seq set sleep sort ss stat tac tail tee test touch tr tree true
  type uname uniq unset wait wc wget which whoami xxd`.split(/\s+/),
);
const LIGHT_CMDLET =
  /^((Get|Set|Select|Sort|Where|ForEach|Measure|Format|Write|Out)-\w+|\w+-(Item|Location|Path)|Start-Sleep|gc|gci|sls)$/i;
const ASKS_ABOUT_ITSELF = /^(\S+ (--version|--help)|command -v \S+)$/;
/** With these arguments a light program runs other programs, such as a commit's hooks, which may be builds. */
const RUNS_OTHERS = /^(find .*-exec|fd .* (-x|-X|--exec)|git (commit|push|bisect run|submodule foreach|rebase))/;

const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1([^\n]*)\n(?:[^\n]*\n)*?\t*\2(?=\n|$)/g;
const INNER_SHELL = /\b(?:ba|z)?sh -l?c (?:'([^']*)'|"([^"\\]*)")/g;
const QUOTED = /\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*"/g;
const REDIRECTION = /(\d?>>?|&>|<)(&\d|\s*[^\s;&|()`]+)/g;
const BEFORE_PROGRAM =
  /^((if|then|elif|else|fi|while|until|do|done|time|timeout \d\S*|env|xargs|[!{}]|\w+=\S*)(\s+|$))*(for\s.*)?/;
/** Matches a program and up to two arguments. Paths and numbers are left out, as they differ from run to run. */
const NAME = /^\S+( +[^\s\d/\\]+(?!\S)){0,2}/;

/**
 * Names what a command runs, such as `go test`, so that what one command used can be expected of the next of its kind.
 * Returns null for a light command, which plainly is no build or test. This is a guess that guards nothing: at worst a
 * command waits when it need not, or starts early and is then measured like any other.
 */
export function kindOf(command: string, shell: ShellKind = 'posix'): string | null {
  const names = (shell === 'powershell' ? inPosixWords(command) : command)
    .replaceAll(HERE_DOCUMENT, '$3')
    .replaceAll(INNER_SHELL, '$1$2')
    .replaceAll(QUOTED, (quoted) => (/^".*(\$\(|`)/s.test(quoted) ? quoted.slice(1, -1) : '_'))
    .replaceAll(/(^|\s)#.*/g, '')
    .replaceAll(REDIRECTION, '')
    .split(/[;&|\n()`]/)
    .map((part) => part.trim().replace(BEFORE_PROGRAM, ''))
    .flatMap((call) => (isLight(call) ? [] : (NAME.exec(call)?.[0] ?? [])));
  return names.join('; ') || null;
}

/** Rewrites enough of PowerShell for its programs to be found: paths, blocks, assignments and tests of variables. */
function inPosixWords(command: string): string {
  return command
    .replaceAll(/@(['"])\r?\n[^]*?\n\1@/g, '_')
    .replaceAll('\\', '/')
    .replaceAll(/[{}]/g, ';')
    .replaceAll(/\$[\w:]+\s*=\s*('[^']*'|"[^"]*"|\d+)?/g, '')
    .replaceAll(/(?<=^|[;(\n])\s*(-not\s+)?\$[^;|()\n]*/g, '');
}

function isLight(call: string): boolean {
  const [program = ''] = call.split(/\s/);
  if (LIGHT_PROGRAMS.has(program)) return !RUNS_OTHERS.test(call);
  return LIGHT_CMDLET.test(program) || ASKS_ABOUT_ITSELF.test(call);
}
