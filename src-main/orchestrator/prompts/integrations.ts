import type { Run, RunSpec } from '../../../src-shared/log/runs';
import type { McpServerInfo } from '../../../src-shared/settings/mcp';
import { grants } from '../../../src-shared/settings/toolsets';
import { listSome, oneLine } from '../../../src-shared/text';
import type { Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import { narrowTools } from '../runs/delegation/rights';
import type { Task } from '../runs/delegation/tasks';
import type { Team } from '../team';
import { noteOn } from './servers-note';

/** Not read from the log, so that each launch says it again. */
const warned = new WeakMap<Journal, Set<string>>();

/** Waits for the servers that are still connecting, and tells the user once of each that the agents must do without. */
export async function awaitServers(team: Team, signal: AbortSignal): Promise<void> {
  const { services, journal } = team;
  const { project } = team.info();
  await services.mcp.ready(signal, project);
  const said = warned.get(journal) ?? new Set();
  const gaps = new Set<string>();
  const where = services.canAsk ? 'in Settings → Integrations' : "in Muster's window, under Settings → Integrations";
  for (const gap of gapsOf(services.mcp.list(project), where)) {
    // A server's own output, which follows the first line, can differ at every try.
    const headline = gap.split('\n', 1).join();
    if (!said.has(headline)) journal.warn(null, gap, 'integrations');
    gaps.add(headline);
  }
  warned.set(journal, gaps);
}

function gapsOf(servers: readonly McpServerInfo[], where: string): string[] {
  const gaps = servers.flatMap((server) => gapOf(server, where) ?? []);
  const waiting = servers.filter(({ state }) => state === 'needs-approval');
  if (waiting.length === 0) return gaps;
  const names = listSome(
    waiting.map(({ key, proposal }) => `"${oneLine(key, 60)}"${proposal?.changed ? ' (changed)' : ''}`),
  );
  const subject = waiting.length === 1 ? `server ${names} waits` : `servers ${names} wait`;
  return [
    ...gaps,
    `This project's MCP ${subject} for your approval, and nothing starts without it. See what would run ${where}, with this project open.`,
  ];
}

function gapOf({ key, name, state, problem, tools, inputs, proposal }: McpServerInfo, where: string): string | null {
  const server = `The MCP server "${oneLine(key, 60)}"`;
  if (state === 'needs-sign-in') return `${server} needs you to sign in, ${where}. ${problem}`;
  if (state === 'needs-input') {
    const missing = inputs.filter(({ entered }) => !entered).map((input) => input.name);
    return `${server} needs a value for ${listSome(missing)}. Enter it ${where}.`;
  }
  if (state !== 'failed' && (state !== 'connecting' || tools.length > 0)) return null;
  if (proposal && !name) return problem;
  return problem
    ? `${server} did not start, so its tools cannot be used. ${problem}`
    : `${server} is still starting. The agents go on without its tools until it is ready.`;
}

/** What the main agent can call, or with `subagent` what it can hand down. */
export function mainServerTools(team: Team, caller: 'main' | 'subagent'): Tool[] {
  const { mode, project } = team.info();
  return team.services.mcp.tools(mode === 'read-only' ? 'reader' : caller, project);
}

/** Read at every step and every call, so that a right that the user takes away is gone at once. */
export function subagentServerTools(team: Team, run: Run): Tool[] {
  const { mcp, settings } = team.services;
  const { mode, project } = team.info();
  const tools = mcp.tools(run.role || mode === 'read-only' ? 'reader' : 'subagent', project);
  // A strategy queues its roles without waiting for servers, so theirs are narrowed now.
  const parent = { depth: 0, tools: tools.map(({ name }) => name) };
  const granted = run.role ? narrowTools(parent, settings.current().delegation, run.agent, { goal: '' }) : run.tools;
  return tools.filter(({ name }) => granted.includes(name));
}

/** What an agent with these tools is told of their servers. Empty when there is nothing to tell. */
export function serversNote(team: Team, tools: readonly string[]): string {
  const running = team.services.mcp.running(team.info().project);
  return noteOn(
    running.map(({ name, server }) => ({ name, instructions: server.instructions })),
    tools,
  );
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
