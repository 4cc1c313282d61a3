import type { Agent } from '../../../../src-shared/agents';
import type { Task } from '../../../../src-shared/log/tasks';
import { ProblemError } from '../../../../src-shared/problem';
import type { DelegationSettings } from '../../../../src-shared/settings/settings';
import { grants, isKnownToolName, TOOLSETS } from '../../../../src-shared/settings/toolsets';

/** Returns a new run's tools. No agent file and no task can add to the tools that the parent has. */
export function narrowTools(
  parent: { depth: number; tools: readonly string[] },
  settings: DelegationSettings,
  agent: Agent,
  task: Task,
): string[] {
  const unknown = task.tools?.find((name) => !isKnownToolName(name) && name !== 'skill');
  if (unknown !== undefined) {
    const known = [...Object.keys(TOOLSETS), ...parent.tools.filter(isKnownToolName)];
    throw new ProblemError(
      `there is no tool or toolset ${JSON.stringify(unknown)}. Use any of: ${[...new Set(known)].join(', ')}`,
    );
  }
  const lists = [
    settings.toolsets === 'inherit' ? null : settings.toolsets,
    agent.tools,
    task.tools,
    task.sealed ? ['read_file'] : null,
  ];
  const denied = [...agent.disallowedTools, ...(parent.depth + 1 < settings.maxDepth ? [] : ['delegation'])];
  // The main agent's own tools are in no toolset, so they are never known here.
  return parent.tools.filter(
    (tool) => isKnownToolName(tool) && !grants(denied, tool) && lists.every((list) => !list || grants(list, tool)),
  );
}
