import { powerShellWord, shellWord } from '../../../common/shell-word';
import type { ShellKind } from '../../../terminals/shells/choice';

/** The commands that the checks run. They keep to what bash 3.2, BusyBox's sh and Windows PowerShell 5.1 all have. */
interface Probes {
  /** Prints a file, and sets a variable for `recall`. */
  print(path: string): string;
  /** Prints that variable, and runs a program that exits with code 3. */
  recall: string;
  /** Tries to write a text to each path, and goes on after a refusal. */
  write(paths: readonly string[], text: string): string;
  /** Makes a temporary file and a temporary folder, and prints a text that has been through both. */
  temporary(text: string): string;
}

export const RECALLED = 'remembered';

const POSIX: Probes = {
  print: (path) => `export DOCTOR=${RECALLED}; cat ${shellWord(path)}`,
  recall: `echo "$DOCTOR"; sh -c 'exit 3'`,
  write: (paths, text) => paths.map((path) => `(echo ${text} > ${shellWord(path)})`).join('\n'),
  temporary: (text) =>
    `file=$(mktemp) && dir=$(mktemp -d) && echo ${text} > "$file" && mv "$file" "$dir/moved" && cat "$dir/moved" && rm -r "$dir"`,
};

/** The running PowerShell's own program, whichever edition it is. */
export const OWN_POWERSHELL = '(Get-Process -Id $PID).Path';

const POWERSHELL: Probes = {
  print: (path) => `$env:DOCTOR = '${RECALLED}'; Get-Content -Encoding UTF8 -LiteralPath ${powerShellWord(path)}`,
  recall: `$env:DOCTOR; & ${OWN_POWERSHELL} -NoProfile -NonInteractive -Command 'exit 3'`,
  write: (paths, text) =>
    paths
      .map((path) => `try { Set-Content -LiteralPath ${powerShellWord(path)} -Value ${text} } catch { "$_" }`)
      .join('\n'),
  temporary: (text) =>
    [
      '$file = [IO.Path]::GetTempFileName()',
      '$dir = [IO.Directory]::CreateDirectory("$file.d").FullName',
      `[IO.File]::WriteAllText($file, '${text}')`,
      '[IO.File]::Move($file, "$dir/moved")',
      '[IO.File]::ReadAllText("$dir/moved")',
      '[IO.Directory]::Delete($dir, $true)',
    ].join('\n'),
};

export function probesFor(kind: ShellKind): Probes {
  return kind === 'powershell' ? POWERSHELL : POSIX;
}
