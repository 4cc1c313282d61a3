import type { ShellKind } from '../terminals/shells/choice';

/**
 * Matches a word in which the shell finds no operator, variable or command to substitute. On Windows many programs are
 * batch files, whose arguments cmd.exe reads once more without their quotes, so its operators count even in quotes.
 * PowerShell also takes curly quotes for quotes, and `@name` for the values of a variable.
 */
const WORDS: Record<ShellKind, RegExp> = {
  posix: /(?:[\p{L}\p{N}_@+=:,./*?~^-]|'[^'\n]*'|"[^"$`\\!%\n]*")+/gu,
  'git-bash': /(?:[\p{L}\p{N}_@+=:,./*?~-]|'[^'"&|<>^%!\r\n]*'|"[^"$`\\&|<>^%!\r\n]*")+/gu,
  powershell:
    /(?!@\w+(?!\S))(?:[\p{L}\p{N}_@+=:,./*?~-]|\\(?!")|'[^'\u2018-\u201e"&|<>^%!\r\n]*'|"[^"\u201c-\u201e$`&|<>^%!\r\n]*")+/gu,
};
const NAME = /^[\w@./][\w@./\\:+-]*$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;

function names(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

/** These programs run whatever their arguments say, or destroy whatever they name. */
const ALWAYS_ASK = names(`
  . alias arch at awk bind builtin busybox bwrap caffeinate chroot chrt cmd command coproc crontab declare doas ed enable
  env eval exec expect export find flock gawk gdb hash iex invoke-expression ionice let lldb local ltrace mapfile mawk
  nice nohup nsenter open osascript parallel pkexec printf read readonly runas screen script sed set setsid ssh start
  start-process stdbuf strace su sudo taskset test time timeout tmux trap typeset unshare vi vim watch wsl xargs xcrun
  xdg-open xvfb-run chmod chown dd del kill killall mv pkill remove-item rm rmdir shred truncate`);
/** The same for the programs of Windows, which Git Bash runs too. */
const ALWAYS_ASK_ON_WINDOWS = names(`
  attrib bitsadmin certutil cipher conhost cscript diskpart explorer forfiles format icacls mshta msiexec reg regsvr
  robocopy rundll sc schtasks setx takeown taskkill winpty wmic wscript wt xcopy`);
/** The same for PowerShell's own commands, by their aliases and by their verbs. */
const ALWAYS_ASK_IN_POWERSHELL = names(`
  ac asnp clc cli clp clv erase etsn foreach foreach-object icm ihy ii import-alias import-module ipal ipmo mi move mp
  nal ni nv out-file r rbp rd ren ri rjb rmo rni rnp rp rsn rv sajb sal saps si sp spps spsv sv swmi trace-command where
  where-object`);
const RISKY_VERB = /^(add|clear|enter|invoke|move|new|register|remove|rename|set|start|stop)-(?!(location|sleep)$)/;
/** For these programs, the user allows one script or package, and never the program as a whole. */
const INTERPRETERS = names(`
  bash bunx csh dash fish java ksh lua node nodejs npx perl php pnpx powershell pwsh py pypy python rscript ruby sh source
  ts-node tsx uvx zsh`);
/** These programs are allowed by subcommand. An option before that can change what it does, as in `git -c`. */
const NEED_SUBCOMMAND = names(`
  apt apt-get aws az brew bun bundle cargo composer conda deno docker dotnet gcloud gh git go helm kubectl npm pip pipenv
  pipx pnpm podman poetry systemctl terraform uv yarn`);
/** These programs take only files and text as arguments. */
const NO_SUBCOMMAND = names('cat cd diff du echo file grep head ls mkdir pytest rg stat tail touch tree wc which');
/** These subcommands take a further subcommand, which decides what happens. */
const GROUPS = names('compose dlx exec issue pip pr remote run run-script stash tool worktree x');
const OPEN_ENDED =
  /^(git (config|bisect|submodule|rebase|filter-branch|difftool)|(docker|podman|kubectl)( compose)? (run|exec)|(deno|bun) eval|(pnpm|yarn) node)( |$)/;
/** These options make a harmless command run another program, or write anywhere. */
const RISKY_OPTION =
  /^--?(config|eval|exec|ext-diff|node-options|open-files-in-pager|output|pre|receive-pack|script-shell|toolexec|upload-pack)(=|$)/;

/** Returns what "always allow" covers for this command, such as `npm test`, or null if it can be allowed only once. */
export function commandPrefix(command: string, shell: ShellKind): string | null {
  if (!/^[ \t]*$/.test(command.trim().replaceAll(WORDS[shell], ''))) return null;
  const words = command.match(WORDS[shell]) ?? [];
  // PowerShell may hand a program the parts of one word as several arguments.
  const parts = shell === 'powershell' ? command.split(/[\s,'"]/) : [];
  if ([...words, ...parts].some((word) => RISKY_OPTION.test(word.replaceAll(/['"]/g, '')))) return null;
  if (words[0] && isRiskyOnWindows(programOf(words[0]), shell)) return null;
  const prefix = prefixOf(words);
  return prefix?.every((word, index) => NAME.test(word) || (word === '-m' && index === prefix.length - 2))
    ? prefix.join(' ')
    : null;
}

function isRiskyOnWindows(program: string, shell: ShellKind): boolean {
  if (shell === 'posix') return false;
  if (ALWAYS_ASK_ON_WINDOWS.has(program)) return true;
  return shell === 'powershell' && (ALWAYS_ASK_IN_POWERSHELL.has(program) || RISKY_VERB.test(program));
}

function prefixOf(words: readonly string[]): string[] | null {
  const [first, second, third] = words;
  if (first === undefined) return null;
  const program = programOf(first);
  if (ALWAYS_ASK.has(program) || OPEN_ENDED.test([program, ...words.slice(1)].join(' '))) return null;
  if (INTERPRETERS.has(program)) {
    if (second === '-m' && third) return runs([first, second], third);
    return second ? runs([first], second) : null;
  }
  if (NEED_SUBCOMMAND.has(program)) {
    if (!second) return null;
    return GROUPS.has(second) && third ? runs([first, second], third) : [first, second];
  }
  return second && SUBCOMMAND.test(second.replaceAll(/['"]/g, '')) && !NO_SUBCOMMAND.has(program)
    ? [first, second]
    : [first];
}

function runs(launcher: readonly string[], target: string): string[] | null {
  const program = programOf(target);
  const isOpenEnded = INTERPRETERS.has(program) || NEED_SUBCOMMAND.has(program) || ALWAYS_ASK.has(program);
  // Projects also call their scripts test, start and watch, so those names are not taken for the programs.
  return isOpenEnded && !/^(test|start|watch)$/.test(target) ? null : [...launcher, target];
}

/** Returns a program's plain name: `/usr/bin/Python3.12.exe` gives `python`. */
function programOf(word: string): string {
  return word
    .toLowerCase()
    .replace(/^.*[\\/]/, '')
    .replace(/\.(exe|com|cmd|bat|ps1)$/, '')
    .replace(/(?<=[a-z])[\d.]+$/, '');
}
