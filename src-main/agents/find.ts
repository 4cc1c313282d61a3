import { existsSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { sep } from 'node:path';
import { codeOf, messageOf } from '../../src-shared/problem';
import { contains } from '../common/within';
import { hasSubFolders, isOtherKind, mayBeAgent } from './documents';
import { type AgentFolder, agentFolders, dialectOfSource, type Places } from './folders';

const MAX_ENTRIES = 2000;
/** Hidden files, and what editors and other systems leave beside a file. */
const LITTER = /^([.#]|~\$|node_modules$|__MACOSX$)/;

export type Found = Pick<AgentFolder, 'source' | 'inHome'> & {
  path: string;
  /** Whether it is in a sub-folder. */
  nested: boolean;
} & ({ stats: Stats } | { fault: string });

/** Every file that may define an agent in a project, those that win a name first. */
export function findDefinitions(places: Places, project: string | null): Found[] {
  const { folders, faults } = agentFolders(places, project);
  const seen = new Set<string>();
  // The user's are walked first, so that they stay the user's when the project is the home folder.
  const own = folders.filter(({ source }) => source === 'user').flatMap((folder) => walk(folder, seen));
  return [
    ...folders.flatMap((folder) => (folder.source === 'user' ? own : walk(folder, seen))),
    ...faults.map(({ path, message }): Found => ({
      path,
      source: 'claude',
      inHome: true,
      nested: false,
      fault: message,
    })),
  ];
}

interface Step {
  path: string;
  name: string;
  /** Null for a link. Any other entry's real path follows from its folder's, which saves a call for each file. */
  real: string | null;
  depth: number;
}

/** Links may not leave `bound`, or a cloned repository could send any file of the user's to a model. */
function walk({ dir, source, inHome, bound }: AgentFolder, seen: Set<string>): Found[] {
  if (!existsSync(dir)) return [];
  const dialect = dialectOfSource(source);
  const found: Found[] = [];
  const queue: Step[] = [{ path: dir, name: '', real: null, depth: 0 }];
  for (const [count, { path, name, depth, real: known }] of queue.entries()) {
    const file = { path, source, inHome, nested: depth > 1 };
    if (count > MAX_ENTRIES) {
      found.push({ ...file, path: dir, fault: `Only the first ${MAX_ENTRIES} files here are read. Remove some.` });
      break;
    }
    const isCandidate = mayBeAgent(dialect, name, file.nested);
    try {
      const stats = statSync(path);
      if (stats.isDirectory() ? depth > 0 && !hasSubFolders(dialect) : !isCandidate) continue;
      const real = known ?? realpathSync.native(path);
      if (seen.has(real)) continue;
      if (known === null && bound && !contains(bound, real)) {
        const fault = `This link leads out of the project. Copy it in, or link it from your own agents' folder.`;
        found.push({ ...file, fault });
        continue;
      }
      seen.add(real);
      if (!stats.isDirectory()) {
        found.push({ ...file, stats });
        continue;
      }
      const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => !LITTER.test(entry.name));
      if (depth > 0 && entries.some((entry) => isOtherKind(dialect, entry.name))) continue;
      queue.push(
        ...entries
          .filter((entry) => !entry.isFile() || mayBeAgent(dialect, entry.name, depth > 0))
          .sort((a, b) => (a.name < b.name ? -1 : 1))
          .slice(0, MAX_ENTRIES + 1)
          .map((entry) => ({
            path: path + sep + entry.name,
            name: entry.name,
            real: entry.isSymbolicLink() ? null : real + sep + entry.name,
            depth: depth + 1,
          })),
      );
    } catch (error) {
      if (isCandidate || codeOf(error) !== 'ENOENT') found.push({ ...file, fault: unreadable(error) });
    }
  }
  return found;
}

export function unreadable(error: unknown): string {
  const code = codeOf(error);
  if (code === 'ENOENT' || code === 'ELOOP') return 'This link leads nowhere. Mend it, or delete it.';
  return code ? `It cannot be read (${code}). Check its permissions.` : messageOf(error);
}

/** Changes whenever the file does, but for two writes within one tick of the disk's clock. */
export function stampOf({ mtimeMs, ctimeMs, size, ino }: Stats): string {
  return `${mtimeMs} ${ctimeMs} ${size} ${ino}`;
}
