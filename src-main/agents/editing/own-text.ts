import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../../src-shared/agents';
import { ProblemError } from '../../../src-shared/problem';
import { checkAgent } from '../parsing/parse';
import type { Dialect } from '../parsing/reading';
import { applyFields } from './apply-fields';

/** Rewrites another product's agent so that it means the same in Muster's dialect, where tool names differ. */
export function inOwnWords(text: string, path: string, dialect: Dialect): string {
  if (dialect === 'muster') return text;
  const check = checkAgent(text, path, dialect);
  if (!check.ok) throw new ProblemError(check.message);
  const { agent } = check;
  // The file's comments and other fields are kept, unless keeping them would change what the agent is.
  const kept = dialect === 'codex' ? null : applyFields(text, agent, path);
  const again = kept === null ? null : checkAgent(kept, path);
  return kept !== null && again?.ok && isDeepStrictEqual(comparable(again.agent), comparable(agent))
    ? kept
    : applyFields('', agent);
}

function comparable(agent: Agent): Agent {
  return { ...agent, tools: agent.tools?.toSorted() ?? null, disallowedTools: agent.disallowedTools.toSorted() };
}
