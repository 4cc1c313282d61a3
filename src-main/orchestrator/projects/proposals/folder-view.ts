import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { ShellKind } from '../../../terminals/shells/choice';

/** No manifest is this large, and a file that is should not be read into memory. */
const LARGEST = 1024 ** 2;

/** A project's folder, as a proposal reads it. An unreadable file counts as absent, since a proposal is only a hint. */
export interface FolderView {
  /** The names at the top of the folder. */
  names: readonly string[];
  /** Whether the commands run Windows' programs. In a container they do not, whatever the host. */
  isWindows: boolean;
  /** Names a program by its path in the folder, as the shell needs it. */
  program(path: string): string;
  /** Returns the first of these names that is at the top of the folder. */
  find(...names: string[]): string | undefined;
  /** Returns a file's text, or an empty string if the file is unreadable or too large to be a manifest. */
  read(path: string): Promise<string>;
  /** Joins the commands into one line that runs them in order and stops at the first failure. */
  chain(commands: readonly (string | false | undefined)[]): string;
}

export async function viewFolder(dir: string, added: readonly string[], shell: ShellKind): Promise<FolderView> {
  const names = [...new Set([...(await readdir(dir).catch(() => [])), ...added])].sort();
  const isPowerShell = shell === 'powershell';
  return {
    names,
    isWindows: shell !== 'posix',
    program: (path) => (isPowerShell ? `./${path}`.replaceAll('/', '\\') : path.includes('/') ? path : `./${path}`),
    find: (...wanted) => wanted.find((name) => names.includes(name)),
    async read(path) {
      const stats = await stat(join(dir, path)).catch(() => null);
      return stats?.isFile() && stats.size <= LARGEST ? readFile(join(dir, path), 'utf8').catch(() => '') : '';
    },
    chain: (commands) =>
      commands
        .filter((command) => typeof command === 'string')
        // Windows PowerShell 5 has no `&&`.
        .reduceRight((rest, first) => (isPowerShell ? `${first}; if ($?) { ${rest} }` : `${first} && ${rest}`)),
  };
}
