import { type Dirent, existsSync, readdirSync, realpathSync, type BigIntStats, statSync } from 'node:fs';
import { sep } from 'node:path';
import { codeOf, messageOf } from '../../../src-shared/problem';
import { isSecretFile } from '../../common/secret-files';
import { contains, within } from '../../common/within';

const MAX_ENTRIES = 5000;
/** Matches hidden files, and the files that editors and other systems leave behind. */
const LITTER = /^([.#]|~\$|node_modules$|__MACOSX$)/;
const PROSE = /\.(md|mdc|markdown|txt|toml)$/i;
const LEADS_OUT = 'This link leads out of the project. Copy it in, or link it from a folder in your home.';
const NOT_PROSE = 'This link leads to a file that is not Markdown, or looks like a secret. Copy the text in.';

/** Tells `walk` what to look for. The walked folder's own entries have a `depth` of 1. */
export interface Search {
  /** The real path of the folder that links may not leave. Without it, a clone could send any file to a model. */
  bound: string | null;
  /** The real paths that have been walked. One file is often linked into several products' folders. */
  seen: Set<string>;
  wants(name: string, depth: number): boolean;
  /** Chooses which of a folder's entries the walk goes on with. */
  follow(entries: Dirent[], depth: number): Dirent[];
  /** Whether a file counts once for each name that it has. */
  takesAliases?: boolean;
}

export type Walked = { path: string; depth: number } & ({ stats: BigIntStats; real: string } | { fault: string });

interface Step {
  path: string;
  name: string;
  /** Whether the path may lead elsewhere, which is true of a link and of the walked folder itself. */
  mayBeLink: boolean;
  depth: number;
}

/** Finds the agents, skills, commands or rules in a folder, the shallowest first. The folder need not exist. */
export function walk(dir: string, search: Search): Walked[] {
  if (!existsSync(dir)) return [];
  const { bound, seen } = search;
  const found: Walked[] = [];
  const queue: Step[] = [{ path: dir, name: '', mayBeLink: true, depth: 0 }];
  for (const [count, { path, name, mayBeLink, depth }] of queue.entries()) {
    if (count > MAX_ENTRIES) {
      found.push({ path: dir, depth: 0, fault: `Only the first ${MAX_ENTRIES} files here are read. Remove some.` });
      break;
    }
    const isWanted = depth > 0 && search.wants(name, depth);
    try {
      const stats = statSync(path, { bigint: true });
      if (!stats.isDirectory() && !isWanted) continue;
      const real = realpathSync.native(path);
      const key = search.takesAliases && !stats.isDirectory() ? `${real}\0${name}` : real;
      if (seen.has(key)) continue;
      const fault = mayBeLink && bound !== null ? faultOfLink(real, stats, bound) : null;
      if (fault) {
        found.push({ path, depth, fault });
        continue;
      }
      seen.add(key);
      if (!stats.isDirectory()) {
        found.push({ path, depth, stats, real });
        continue;
      }
      const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => !LITTER.test(entry.name));
      queue.push(
        ...search
          .follow(entries, depth)
          .filter((entry) => !entry.isFile() || search.wants(entry.name, depth + 1))
          .sort((a, b) => (a.name < b.name ? -1 : 1))
          .slice(0, MAX_ENTRIES + 1)
          .map((entry) => ({
            path: path + sep + entry.name,
            name: entry.name,
            mayBeLink: entry.isSymbolicLink(),
            depth: depth + 1,
          })),
      );
    } catch (error) {
      if (isWanted || depth === 1 || codeOf(error) !== 'ENOENT') found.push({ path, depth, fault: unreadable(error) });
    }
  }
  return found;
}

/** Says why a project's link is refused, if it is. A link to the project's `.env` would put that in a prompt. */
function faultOfLink(real: string, stats: BigIntStats, bound: string): string | null {
  if (!contains(bound, real)) return LEADS_OUT;
  if (stats.isDirectory()) return null;
  return PROSE.test(real) && !isSecretFile(within(bound, real) ?? '', '') ? null : NOT_PROSE;
}

export function unreadable(error: unknown): string {
  const code = codeOf(error);
  if (code === 'ENOENT' || code === 'ELOOP') return 'This link leads nowhere. Mend it, or delete it.';
  return code ? `It cannot be read (${code}). Check its permissions.` : messageOf(error);
}
