import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentEntry, AgentListing } from '../../src-shared/agents';
import { ProblemError } from '../../src-shared/problem';
import { listSome } from '../../src-shared/text';
import { nameFromPath, nameKey } from './names';
import { fold } from './parsing/field-names';
import { nearMiss } from './parsing/near-miss';

/** No agent's name or file name is longer than this. */
const LONGEST = 260;
/** Matches where a name can end: before a space, a comma, a colon, or the punctuation that ends a sentence. */
const NAME_END = /(?=[\s,:，：]|[.;!?]+(?:\s|$)|$)/g;

interface Split {
  /** The part of the message that may be the name, as it was typed. */
  typed: string;
  goal: string;
}

/**
 * Returns the agent that a message begins with, and the rest of the message, or null if it begins with no `@` or with a
 * path. Throws for any other `@word`, since the message would otherwise reach the main agent with all of its tools.
 */
export function readMention(
  text: string,
  project: string,
  list: () => AgentListing,
): { agent: AgentEntry; goal: string } | null {
  const splits = splitsOf(text);
  const [first] = splits;
  if (!first) return null;
  const { agents, errors } = list();
  const byName = new Map(agents.map((agent) => [nameKey(agent.name), agent]));
  const found = splits.flatMap(({ typed, goal }) => {
    const agent = byName.get(nameKey(typed));
    // "@plan mode of payment" is a message for `plan`, even if there is an agent named `plan-mode` too.
    const isSure = !/\s/.test(typed) || (/\s\p{Lu}/u.test(typed) && typed.replaceAll(/\s+/g, '-') === agent?.name);
    return agent ? { agent, goal, isSure } : [];
  });
  const named = found.findLast(({ isSure }) => isSure) ?? found.at(-1);
  if (named) return named;

  const words = splits.filter(({ typed }, index) => index === 0 || !/\s/.test(typed));
  const isFile = words.some(({ typed }) => existsSync(join(project, typed.replace(/#L?\d.*/, ''))));
  for (const { typed, goal } of splits.toReversed()) {
    const isMeant = (name: string): boolean => spellingsOf(typed).includes(nameKey(name));
    const fault = errors.find(({ path, name = '' }) => isMeant(name) || isMeant(nameFromPath(path)));
    if (fault) {
      throw new ProblemError(`The agent ${typed} did not load, so nothing was sent. ${fault.path}: ${fault.message}`);
    }
    const agent = agents.find(({ name }) => isMeant(name)) ?? agents.find(({ path }) => isMeant(nameFromPath(path)));
    if (agent && !isFile) return { agent, goal };
  }
  // A word that looks like a path is no mistake: the file may not exist yet, or it may be `@scope/package`.
  if (isFile || words.some(({ typed }) => /[/\\]|\.\w+(#.*)?$|^[.~]/.test(typed))) return null;
  throw unknown(first.typed, agents);
}

/** Returns each way to split the message into a name and the rest, the shortest name first. */
function splitsOf(text: string): Split[] {
  const goalFrom = (at: number): string => text.slice(at).replace(/^(?:[.;!?]+(?=\s|$))?[\s,:，：]*/, '');
  const [quoted, inside] = /^@["“]([^"”\n]+)["”]/.exec(text) ?? [];
  if (quoted && inside) return [{ typed: inside, goal: goalFrom(quoted.length) }];
  const line = /^@[^\s,:].*/.exec(text.slice(0, LONGEST))?.[0];
  const ends = line ? [...line.matchAll(NAME_END)].map(({ index }) => index) : [];
  return ends
    .filter((end) => end > 1 && !/\s/.test(text.charAt(end - 1)))
    .map((end) => ({ typed: text.slice(1, end), goal: goalFrom(end) }));
}

/** Claude Code writes `@agent-NAME`, and `@agent-PLUGIN:NAME` for a plugin's agent. */
function spellingsOf(typed: string): string[] {
  const key = nameKey(typed);
  return [key, key.replace(/^agent-/, ''), key.replace(/^[\w-]+:(?=\w)/, '')];
}

function unknown(typed: string, agents: readonly AgentEntry[]): ProblemError {
  const key = fold(typed);
  const near = agents.filter(({ name }) => key && (fold(name).includes(key) || nearMiss(key, [fold(name)])));
  const offers = near.map(({ name }) => `@${name}`);
  const advice =
    offers.length > 0
      ? `Did you mean ${listSome(offers, 3)}?`
      : 'Choose one from Agents, or leave out the @ to ask the main agent.';
  return new ProblemError(`There is no agent or file named ${typed}, so nothing was sent. ${advice}`);
}
