import type { AgentListing } from '../../../src-shared/agents';
import { SPECIALISTS } from '../../../src-shared/log/phases';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { nameKey } from '../names';

/** The roles for which Muster picks an agent by its name. */
const ROLES = new Map([
  ...SPECIALISTS.map((name) => [name, 'It plays a part in the strategies.'] as const),
  ['coordinator', 'It writes the answer of each strategy.'],
  ['judge', 'It ranks the attempts at a task.'],
]);

/** Throws when the file at `path` would take another agent's name, and so hide that agent or be hidden by it. */
export function requireFreeName({ agents }: AgentListing, path: string, name: string): void {
  const other = agents.find((agent) => nameKey(agent.name) === nameKey(name) && agent.path !== path);
  if (other)
    throw new ProblemError(`There is already an agent named ${other.name}, in ${other.path}. Choose another name.`);
}

/** A skill or a command, which may name an agent in its prompt, or run in the one that `agent` names. */
export interface Caller {
  name: string;
  prompt: string;
  agent: string | null;
}

/** Returns a sentence for each thing that changes when the agent at `path` is renamed or deleted. */
export function dependentsOf({ agents }: AgentListing, path: string, commands: readonly Caller[]): string[] {
  const agent = agents.find((each) => each.path === path);
  if (!agent) return [];
  const { name, hides } = agent;
  const role = ROLES.get(nameKey(name));
  const callers = agents.filter((other) => other !== agent && mentions(other, name)).map((other) => other.name);
  const starters = agents
    .filter(({ subagents = [] }) => subagents.map(nameKey).includes(nameKey(name)))
    .map((other) => other.name);
  const slashes = commands
    .filter((command) => nameKey(command.agent ?? '') === nameKey(name) || mentions(command, name))
    .map((command) => `/${command.name}`);
  const heir = hides.length > 0 && `${hides[0]} has the same name, and may take its place.`;
  return [
    role && `${role} ${heir ? 'Another' : "Muster's own"} ${nameKey(name)} will do that instead.`,
    heir,
    callers.length > 0 &&
      `${name} is named in the ${callers.length > 1 ? 'prompts' : 'prompt'} of ${listSome(callers)}.`,
    starters.length > 0 && `${name} is among the agents that ${listSome(starters)} may start.`,
    slashes.length > 0 && `${name} is named by ${listSome(slashes)}.`,
  ].filter((sentence) => typeof sentence === 'string');
}

/** A one-word name counts only where the prompt marks it as a name, or "writer" would be found everywhere. */
function mentions({ prompt }: { prompt: string }, name: string): boolean {
  const word = name.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const marked = `@${word}|[\`"']${word}[\`"']|${word} (sub)?agent`;
  return new RegExp(`(?<![\\w-])(${/[-_]/.test(name) ? word : marked})(?![\\w-])`, 'i').test(prompt);
}
