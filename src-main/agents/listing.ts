import type { AgentEntry, AgentListing } from '../../src-shared/agents';
import { type BuiltIn, builtInState } from './built-ins';
import type { Found } from './finding/find';
import type { Loaded } from './loader';
import { nameFromPath, nameKey } from './names';

export function buildListing(
  files: readonly Found[],
  load: (file: Found) => Loaded,
  builtIns: readonly BuiltIn[],
): AgentListing {
  const agents = new Map<string, AgentEntry>();
  const errors: AgentListing['errors'] = [];
  /** The files that do not load, by the key of the name that each would have. */
  const broken = new Map<string, Found[]>();
  for (const file of files) {
    const { path, source, inHome } = file;
    const { check, version, claims } = load(file);
    if (!check || (!(check.ok && check.agent.description) && nameKey(nameFromPath(path)) === 'readme')) continue;
    if (!check.ok) {
      errors.push({ path, message: check.message, ...(claims && { name: claims }) });
      for (const key of new Set([nameFromPath(path), claims ?? nameFromPath(path)].map(nameKey))) {
        broken.set(key, [...(broken.get(key) ?? []), file]);
      }
      continue;
    }

    const { name } = check.agent;
    const key = nameKey(name);
    const winner = agents.get(key);
    if (winner) {
      winner.hides.push(path);
      // The user's own agent gets no warning for hiding one in another product's home folder.
      if (inHome && !winner.inHome && winner.source === 'user') continue;
      winner.warnings.push(
        winner.source === source && winner.inHome === inHome
          ? `${path} has the same name, and is not used. Rename one of them.`
          : `It takes the place of ${path}, which has the same name.`,
      );
      continue;
    }
    const passedOver = broken.get(key) ?? [];
    const holder = inHome ? holderOf(key, passedOver, builtIns) : null;
    if (holder) {
      errors.push({
        path,
        name,
        message: `It is not used, since ${holder} has the name ${name}. Rename it, or duplicate it.`,
      });
      continue;
    }
    agents.set(key, {
      // The agent is copied, so that a run keeps what it started with and no caller can change the cache.
      ...structuredClone(check.agent),
      path,
      source,
      inHome,
      builtIn: source === 'user' ? builtInState(builtIns, path, version) : null,
      hides: [],
      warnings: [...check.warnings, ...passedOver.map((other) => `${other.path} does not load, so this one is used.`)],
    });
  }
  return { agents: [...agents].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, agent]) => agent), errors };
}

/** Returns what reserves a name against other products' home folders: a built-in, or a broken file of Muster's. */
function holderOf(key: string, broken: readonly Found[], builtIns: readonly BuiltIn[]): string | null {
  if (builtIns.some(({ name }) => nameKey(name) === key)) return 'a built-in agent';
  return broken.find(({ source }) => source === 'user' || source === 'project')?.path ?? null;
}
