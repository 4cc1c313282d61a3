import type { Agent } from '../../../src-shared/agents';
import type { Run, RunSpec } from '../../../src-shared/log/runs';
import type { Task } from '../../../src-shared/log/tasks';
import { type McpServerInfo, serverName } from '../../../src-shared/settings/mcp';
import { grants } from '../../../src-shared/settings/toolsets';
import { listSome, oneLine } from '../../../src-shared/text';
import type { McpServers } from '../../tools/mcp/servers';
import type { Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import type { Policy } from '../policy';
import type { OpenProject } from '../projects/open-project';
import { narrowTools } from '../runs/delegation/rights';
import type { Services } from '../services';
import { noteOn } from './servers-note';

interface Uses {
  journal: Journal;
  project: OpenProject;
  mcp: McpServers;
  tools: Services['tools'];
  canAsk(): boolean;
}

/** The MCP servers and the web search that one conversation's agents can use. */
export class Integrations {
  /** The warnings that were given are not read back from the log, so that each launch gives them again. */
  #warnedOf = new Set<string>();
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Waits for the servers that are still connecting, and warns the user once about each server that is unavailable. */
  async awaitServers(signal: AbortSignal): Promise<void> {
    const { journal, project, mcp } = this.#uses;
    await mcp.ready(signal, project.path);
    const gaps = new Set<string>();
    const where = this.#uses.canAsk()
      ? 'in Settings → Integrations'
      : "in Muster's window, under Settings → Integrations";
    for (const gap of gapsOf(mcp.list(project.path), where)) {
      // A server's own output, which follows the first line, can differ at every try.
      const headline = gap.split('\n', 1).join();
      if (!this.#warnedOf.has(headline)) journal.warn(null, gap, 'integrations');
      gaps.add(headline);
    }
    this.#warnedOf = gaps;
  }

  /** Returns the MCP tools that the main agent can call, or with `subagent` those that it can give to subagents. */
  mainTools(caller: 'main' | 'subagent', policy: Policy): Tool[] {
    const { project, mcp } = this.#uses;
    return mcp.tools(policy.changesFiles ? caller : 'reader', project.path);
  }

  subagentTools(run: Run): Tool[] {
    const { project, mcp } = this.#uses;
    const tools = mcp.tools(!run.role && project.policy().changesFiles ? 'subagent' : 'reader', project.path);
    // A strategy queues its roles without waiting for servers, so their tools are narrowed now.
    const parent = { depth: 0, tools: tools.map(({ name }) => name) };
    const granted = run.role ? narrowTools(parent, project.settings().delegation, run.agent, { goal: '' }) : run.tools;
    return tools.filter(({ name }) => granted.includes(name));
  }

  /** Returns the toolsets of the servers that an agent may read from, and the names of their tools that write. */
  forReading(agent: Agent): { servers: string[]; writing: string[] } {
    const { project, mcp } = this.#uses;
    const approved = Object.entries(project.ownSettings().mcpApprovals).flatMap(([key, each]) =>
      each.approved ? [key] : [],
    );
    const keys = [...Object.keys(project.settings().mcpServers), ...approved];
    const servers =
      agent.tools?.filter((tool) => /^mcp(:|__)/.test(tool)) ?? keys.map((key) => `mcp:${serverName(key)}`);
    const reading = new Set(mcp.tools('reader', project.path).map(({ name }) => name));
    return {
      servers,
      writing: mcp.tools('subagent', project.path).flatMap(({ name }) => (reading.has(name) ? [] : [name])),
    };
  }

  /** Returns what an agent with these tools is told about their servers, which may be nothing. */
  note(tools: readonly string[]): string {
    const { project, mcp } = this.#uses;
    const running = mcp.running(project.path);
    return noteOn(
      running.map(({ name, server }) => ({ name, instructions: server.instructions })),
      tools,
    );
  }

  /** Offers to set up web search, once per conversation, unless search is set up already or turned off. */
  offerSearch(): void {
    const { journal, project } = this.#uses;
    if (project.settings().web.search === 'off') return;
    if (this.#uses.tools({ mayLeaveSandbox: false }).some(({ name }) => name === 'web_search')) return;
    if (journal.all('warning').some(({ problem }) => problem.fix === 'search')) return;
    journal.warn(
      null,
      'Web search is not set up, so agents can read only the addresses that they already know. Add Brave, Tavily or SearXNG in Settings → Integrations.',
      'search',
    );
  }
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

export function usesServers({ tools, role, agent }: Run): boolean {
  return (role ? (agent.tools ?? []) : tools).some((name) => /^mcp(:|__)/.test(name));
}

/** Whether a batch asks for the web by name, rather than inheriting it with all other tools. */
export function asksForWeb(tasks: readonly Task[], specs: readonly RunSpec[]): boolean {
  const lists = [...tasks.map(({ tools }) => tools), ...specs.map(({ agent }) => agent.tools)];
  return lists.some((names) => grants(names ?? [], 'web_search'));
}

/** Whether the main agent's last step went to the web. */
export function triedWeb(journal: Journal): boolean {
  const last = journal.eventsOf(null).findLast((event) => event.type === 'reply');
  return last?.reply.toolCalls.some(({ name }) => grants(['web'], name)) ?? false;
}
