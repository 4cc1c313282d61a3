import { runProgram } from '../program';
import type { ShellChoice } from './choice';

const versions = new Map<string, Promise<string | undefined>>();

/** Returns a shell's name and version, such as `Git Bash 5.2`, or only its name if it does not tell its version. */
export async function shellTitle({ name, file }: ShellChoice): Promise<string> {
  if (name === 'sh') return name;
  // Windows PowerShell has had this version since before the oldest Windows that Muster runs on.
  if (name === 'Windows PowerShell') return `${name} 5.1`;
  const asking = versions.get(file) ?? askVersion(file);
  versions.set(file, asking);
  const version = await asking;
  return version ? `${name} ${version}` : name;
}

async function askVersion(file: string): Promise<string | undefined> {
  const { ok, text } = await runProgram({ file, args: ['--version'] });
  return ok ? /\d+\.\d+/.exec(text)?.[0] : undefined;
}
