import { z } from 'zod';
import { knownAgentOf } from '../../../src-shared/settings/outside-agents';
import { fillVariables } from '../../common/fill-variables';
import { settingsPath } from '../../storage/home';
import { isObject, readJsonObject } from '../../storage/json-file';
import type { Environment } from '../environment';
import { userEnvironment } from '../login-environment';
import { knownStatePaths, statePathsOf, whyNotState } from '../outside/state-paths';
import { expandHome } from '../paths';

/** A mistake in one field must not uncover what the others name. */
const entrySchema = z.object({
  credentialsFile: z.string().trim().optional().catch(undefined),
  command: z.string().optional().catch(undefined),
  args: z.array(z.string()).optional().catch(undefined),
  env: z.record(z.string(), z.string()).catch({}),
  stateDirs: z.array(z.string()).optional().catch(undefined),
});
type Entry = z.infer<typeof entrySchema>;

/** The last good list for each home. A typing mistake in the settings must not uncover files that were hidden. */
const lastRead = new Map<string, Entry[]>();

/**
 * Returns the providers' credential files, such as a service account's key, and the state of outside agents. A state
 * folder that cannot be hidden, such as the project itself, is left out, and its agent is refused.
 */
export function providerFiles(musterHome: string, project?: string): string[] {
  const entries = entriesIn(musterHome);
  const users = userEnvironment();
  const states = [...knownStatePaths(users), ...entries.flatMap((entry) => stateOf(entry, users))];
  return [
    ...entries.flatMap(({ credentialsFile }) => (credentialsFile ? expandHome(credentialsFile) : [])),
    ...states.filter((path) => whyNotState(path, musterHome, project) === null),
  ];
}

function stateOf(entry: Entry, users: Partial<Environment>): string[] {
  if (!entry.command && !entry.stateDirs) return [];
  const given = Object.entries(entry.env).map(([name, value]) => [name, fillVariables(value, users).text] as const);
  return statePathsOf(knownAgentOf(entry), entry.stateDirs, { ...users, ...Object.fromEntries(given) });
}

function entriesIn(musterHome: string): Entry[] {
  try {
    const { providers } = readJsonObject(settingsPath(musterHome));
    const entries = Object.values(isObject(providers) ? providers : {}).filter(isObject);
    lastRead.set(musterHome, z.array(entrySchema).parse(entries));
  } catch {
    // The window and the command line each report a settings file that cannot be read.
  }
  return lastRead.get(musterHome) ?? [];
}
