import { z } from 'zod';

/** The shell of a project's commands on Windows. `auto` takes Git Bash if it is installed, and otherwise PowerShell. */
export const windowsShellSchema = z.enum(['auto', 'bash', 'powershell']);
export type WindowsShell = z.infer<typeof windowsShellSchema>;

/** Each of these means something to PowerShell, and fails or means something else in bash. */
const SIGNS_OF_POWERSHELL = [
  /\$(env:|LASTEXITCODE\b|null\b|PSScriptRoot\b|ErrorActionPreference\b)/i,
  /^\s*\$\w+\s*=|[;{\n]\s*\$\w+\s*=/,
  /\b(if|foreach|while)\s*\([^\n]*\)\s*\{/i,
  /(^|[;|&{(\n])\s*(&\s|\S*\.ps1\b|(copy|del|erase|md|move|rd|ren|ni|ri|iex|iwr|irm)\s|cmd(\.exe)?\s+\/\w)/i,
  /(^|[;|&{(\n])\s*(Add|Copy|Expand|ForEach|Get|Import|Invoke|Move|New|Out|Pop|Push|Remove|Select|Set|Start|Test|Where|Write)-[a-z]+(\s|$)/i,
  /\s-(Recurse|Force|ErrorAction)\b/,
  // Bash would drop the backslash of a path that is not in quotes.
  /[\w.:]\\[\w.]/,
];

/** Whether a command is plainly written for PowerShell. */
function isForPowerShell(command: string): boolean {
  const unquoted = command.replaceAll(/'[^']*'|"[^"]*"/g, '_').replaceAll('&&', ';');
  return SIGNS_OF_POWERSHELL.some((sign) => sign.test(unquoted)) || /\$env:/i.test(command.replaceAll(/'[^']*'/g, ''));
}

/** With `auto`, a project whose own commands were written for PowerShell keeps it, so that they still work. */
export function windowsShellFor(chosen: WindowsShell, commands: readonly (string | null)[]): WindowsShell {
  return chosen === 'auto' && commands.some((command) => command && isForPowerShell(command)) ? 'powershell' : chosen;
}
