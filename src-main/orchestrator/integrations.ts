import type { McpServerInfo } from '../../src-shared/mcp';
import type { Run, RunSpec } from '../../src-shared/runs';
import { grants } from '../../src-shared/toolsets';
import type { Tool } from '../tools/tool';
import type { Journal } from './journal';
import serversPrompt from './prompts/servers.md?raw';
import { narrowTools } from './rights';
import type { Task } from './tasks';
import type { Team } from './team';

/** Not read from the log, so that each launch says it again. */
const warned = new WeakMap<Journal, Set<string>>();

/** Waits for the servers that are still connecting, and tells the user once of each that the agents must do without. */
export async function awaitServers({ services, journal }: Team, signal: AbortSignal): Promise<void> {
  await services.mcp.ready(signal);
  const said = warned.get(journal) ?? new Set();
  const gaps = new Set<string>();
  for (const server of services.mcp.list()) {
    const gap = gapOf(server);
    if (!gap) continue;
    // A server's own output, which follows the first line, can differ at every try.
    const headline = gap.split('\n', 1).join();
    if (!said.has(headline)) journal.warn(null, gap, 'integrations');
    gaps.add(headline);
  }
  warned.set(journal, gaps);
}

function gapOf({ key, state, problem, tools }: McpServerInfo): string | null {
  if (state !== 'failed' && (state !== 'connecting' || tools.length > 0)) return null;
  return problem
    ? `The MCP server "${key}" did not start, so its tools cannot be used. ${problem}`
    : `The MCP server "${key}" is still starting. The agents go on without its tools until it is ready.`;
}

/** What the main agent can call, or with `subagent` what it can hand down. */
export function mainServerTools(team: Team, caller: 'main' | 'subagent'): Tool[] {
  return team.services.mcp.tools(team.info().mode === 'read-only' ? 'reader' : caller);
}

/** Read at every step and every call, so that a right that the user takes away is gone at once. */
export function subagentServerTools(team: Team, run: Run): Tool[] {
  const { mcp, settings } = team.services;
  const tools = mcp.tools(run.role || team.info().mode === 'read-only' ? 'reader' : 'subagent');
  // A strategy queues its roles without waiting for servers, so theirs are narrowed now.
  const parent = { depth: 0, tools: tools.map(({ name }) => name) };
  const granted = run.role ? narrowTools(parent, settings.current().delegation, run.agent, { goal: '' }) : run.tools;
  return tools.filter(({ name }) => granted.includes(name));
}

/** Tells the main agent the toolsets' names, which its tools do not show. Empty when it has none to hand down. */
export function serversNote({ services }: Team, tools: readonly string[]): string {
  const toolsets = services.mcp
    .list()
    .map(({ name }) => `mcp:${name}`)
    .filter((toolset) => tools.some((tool) => grants([toolset], tool)));
  if (toolsets.length === 0 || !tools.includes('subagent')) return '';
  return `\n\n${serversPrompt.trim().replace('{toolsets}', [...new Set(toolsets)].join(', '))}`;
}

export function usesServers({ tools, role, agent }: Run): boolean {
  return (role ? (agent.tools ?? []) : tools).some((name) => /^mcp(:|__)/.test(name));
}

/** Whether a batch asks for the web by name, as against inheriting it with everything else. */
export function asksForWeb(tasks: readonly Task[], specs: readonly RunSpec[]): boolean {
  const lists = [...tasks.map(({ tools }) => tools), ...specs.map(({ agent }) => agent.tools)];
  return lists.some((names) => grants(names ?? [], 'web_search'));
}

/** Offers to set up web search, once in a conversation, unless there is one or the user has turned it off. */
export function offerSearch({ services, journal }: Team): void {
  if (services.settings.current().web.search === 'off') return;
  if (services.tools({ mayLeaveSandbox: false }).some(({ name }) => name === 'web_search')) return;
  if (journal.all('warning').some(({ problem }) => problem.fix === 'search')) return;
  journal.warn(
    null,
    'Web search is not set up, so agents can read only the addresses that they already know. Add Brave, Tavily or SearXNG in Settings → Integrations.',
    'search',
  );
}

/** Whether the main agent's last step went to the web. */
export function triedWeb(journal: Journal): boolean {
  const last = journal.eventsOf(null).findLast((event) => event.type === 'reply');
  return last?.reply.toolCalls.some(({ name }) => grants(['web'], name)) ?? false;
}
