import type { BigIntStats } from 'node:fs';
import { hasSubFolders, isOtherKind, mayBeAgent } from './documents';
import { type AgentFolder, agentFolders, dialectOfSource, type UserFolders } from './folders';
import { walk } from './walk';

export type Found = Pick<AgentFolder, 'source' | 'inHome'> & {
  path: string;
  /** Whether the file is in a sub-folder. */
  nested: boolean;
} & ({ stats: BigIntStats } | { fault: string });

/** Finds every file that may define an agent in a project. Of two with one name, the earlier one wins. */
export function findDefinitions(userFolders: UserFolders, project: string | null): Found[] {
  const { folders, faults } = agentFolders(userFolders, project);
  const seen = new Set<string>();
  // The user's folder is walked first, so that its agents stay the user's when the project is the home folder.
  const own = folders.filter(({ source }) => source === 'user').flatMap((folder) => filesIn(folder, seen));
  return [
    ...folders.flatMap((folder) => (folder.source === 'user' ? own : filesIn(folder, seen))),
    ...faults.map(({ path, message }): Found => ({
      path,
      source: 'claude',
      inHome: true,
      nested: false,
      fault: message,
    })),
  ];
}

function filesIn({ dir, source, inHome, bound }: AgentFolder, seen: Set<string>): Found[] {
  const dialect = dialectOfSource(source);
  return walk(dir, {
    bound,
    seen,
    wants: (name, depth) => mayBeAgent(dialect, name, depth > 1),
    follow: (entries, depth) =>
      depth === 0 || (hasSubFolders(dialect) && !entries.some(({ name }) => isOtherKind(dialect, name))) ? entries : [],
  }).map((file) => ({ ...file, source, inHome, nested: file.depth > 1 }));
}
