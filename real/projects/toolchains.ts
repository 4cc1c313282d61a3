import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { CACHE } from '../../scripts/form.js';
import { capture, demand, hasCommand } from '../../scripts/process.js';
import { exclusively } from '../../scripts/set-up/lock.js';
import { installSystemPackages, missingPackages } from '../../scripts/set-up/system-packages.js';

/** Installs the Debian packages whose programs are missing. A user who is not root is told the command instead. */
export async function fromDebian(...names: string[]): Promise<void> {
  const missing = (): string[] => missingPackages(null, names).tools;
  if (missing().length > 0) await exclusively(() => missing().length > 0 && installSystemPackages(missing()));
}

export function condaPrograms(name: string): string {
  return join(CACHE, 'toolchains', name.replace('=', '-'), 'bin');
}

/** Installs a package that Debian has only in too old a version, and returns the folder that holds its `program`. */
export async function fromCondaForge(name: string, program: string): Promise<string> {
  const prefix = dirname(condaPrograms(name));
  await exclusively(() => {
    if (existsSync(join(prefix, 'bin', program))) return;
    if (!hasCommand('micromamba'))
      throw new Error(`Install a recent ${name}, or micromamba so that it can be fetched.`);
    const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', name];
    demand('micromamba', args, `micromamba could not install ${name}. Correct the error below.`);
  });
  return join(prefix, 'bin');
}

/** Returns a program's output, or '' if it fails. It runs with the real HOME, which version managers need. */
export function ask(command: string, ...args: string[]): string {
  const { ok, stdout } = capture(command, args);
  return ok ? stdout.trim() : '';
}

export function firstOnPath(folder: string): NodeJS.ProcessEnv {
  return { PATH: [folder, process.env.PATH].join(delimiter) };
}
