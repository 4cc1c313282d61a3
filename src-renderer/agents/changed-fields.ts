import type { Agent, AgentFields } from '../../src-shared/agents';
import { expandTools } from './tool-choice';

/** Those of a form's fields that differ from the agent's. */
export function changedFields(agent: Agent | null, fields: AgentFields): AgentFields {
  if (!agent) return fields;
  const before = comparable(agent);
  const after = comparable(fields);
  return Object.fromEntries(
    Object.entries(fields).filter(([key]) => JSON.stringify(after[key]) !== JSON.stringify(before[key])),
  );
}

/** Switching a tool off and on again can reorder the list, and name a toolset in place of its tools. */
function comparable(fields: AgentFields): Record<string, unknown> {
  const tools = fields.tools && [...new Set(expandTools(fields.tools))].toSorted();
  return { ...fields, tools, skills: fields.skills ?? [] };
}
