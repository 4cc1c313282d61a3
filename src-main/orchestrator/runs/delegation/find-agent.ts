import type { Agent } from '../../../../src-shared/agents';
import { ProblemError } from '../../../../src-shared/problem';
import { serverName } from '../../../../src-shared/settings/mcp';
import { projectSettings } from '../../../../src-shared/settings/settings';
import { grants, TOOLSETS, type Toolset } from '../../../../src-shared/settings/toolsets';
import type { Team } from '../../team';

/** An agent for a fixed part, held to these toolsets. If the user deleted a built-in, the shipped definition serves. */
export function findAgent(team: Team, name: string, toolsets: readonly Toolset[]): Agent {
  const { agents } = team.services;
  const agent = agents.find(team.info().project, name) ?? agents.builtIn(name);
  if (!agent) throw new ProblemError(`There is no agent named ${JSON.stringify(name)}.`);
  const tools = toolsets
    .flatMap((toolset) => TOOLSETS[toolset])
    .filter((tool) => !agent.tools || grants(agent.tools, tool));
  if (!toolsets.includes('web')) return { ...agent, tools };

  // A part that may look things up outside the project may also read from MCP servers.
  const { mcp, settings } = team.services;
  const { project } = team.info();
  const { mcpServers } = settings.current();
  const approvals = Object.entries(projectSettings(settings.current(), project).mcpApprovals);
  const keys = [...Object.keys(mcpServers), ...approvals.flatMap(([key, { approved }]) => (approved ? [key] : []))];
  const servers = agent.tools?.filter((tool) => /^mcp(:|__)/.test(tool)) ?? keys.map((key) => `mcp:${serverName(key)}`);
  const reading = new Set(mcp.tools('reader', project).map((tool) => tool.name));
  const writing = mcp.tools('subagent', project).flatMap((tool) => (reading.has(tool.name) ? [] : [tool.name]));
  return { ...agent, tools: [...tools, ...servers], disallowedTools: [...agent.disallowedTools, ...writing] };
}
