import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** No manifest is this large, and a file that is should not be read into memory. */
const LARGEST = 1024 ** 2;

/** A project's folder, as a proposal looks at it. What cannot be read counts as absent, since a proposal is only a help. */
export interface ProjectFolder {
  /** The names at its top. */
  names: readonly string[];
  isWindows: boolean;
  /** The first of these names that is at its top. */
  find(...names: string[]): string | undefined;
  /** Empty for anything but a readable file of a manifest's size. */
  read(path: string): Promise<string>;
  /** One command line that runs these in order, and ends at the first failure. */
  chain(commands: readonly (string | false | undefined)[]): string;
}

export async function openProjectFolder(
  dir: string,
  added: readonly string[],
  platform: NodeJS.Platform,
): Promise<ProjectFolder> {
  const names = [...new Set([...(await readdir(dir).catch(() => [])), ...added])].sort();
  const isWindows = platform === 'win32';
  return {
    names,
    isWindows,
    find: (...wanted) => wanted.find((name) => names.includes(name)),
    async read(path) {
      const stats = await stat(join(dir, path)).catch(() => null);
      return stats?.isFile() && stats.size <= LARGEST ? readFile(join(dir, path), 'utf8').catch(() => '') : '';
    },
    chain: (commands) =>
      commands
        .filter((command) => typeof command === 'string')
        // Windows PowerShell 5 has no `&&`.
        .reduceRight((rest, first) => (isWindows ? `${first}; if ($?) { ${rest} }` : `${first} && ${rest}`)),
  };
}
