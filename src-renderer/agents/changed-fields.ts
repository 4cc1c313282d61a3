import type { Agent, AgentFields } from '../../src-shared/agents';
import { expandTools } from './tool-choice';

/** Returns the form's fields whose values differ from the agent's. */
export function changedFields(agent: Agent | null, fields: AgentFields): AgentFields {
  if (!agent) return fields;
  const before = comparable(agent);
  const after = comparable(fields);
  return Object.fromEntries(
    Object.entries(fields).filter(([key]) => JSON.stringify(after[key]) !== JSON.stringify(before[key])),
  );
}

/** Expands and sorts the tools, because switching one off and on can reorder them or fold them into a toolset. */
function comparable(fields: AgentFields): Record<string, unknown> {
  const tools = fields.tools && [...new Set(expandTools(fields.tools))].toSorted();
  return { ...fields, tools, skills: fields.skills ?? [] };
}
