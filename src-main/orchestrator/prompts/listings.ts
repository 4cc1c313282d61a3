import type { RunSpec } from '../../../src-shared/log/runs';
import { AGENTS_OWN_MODEL } from '../../../src-shared/settings/outside-agents';
import { oneLine, plural } from '../../../src-shared/text';
import { USUAL_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import type { AgentLibrary } from '../../agents/library';
import { nameKey } from '../../agents/names';
import { jsonSize } from '../../common/json-size';
import type { Setup } from '../../loop/run';
import type { Models } from '../../models/models';
import { type Findable, lookupTool, toolsFound } from '../../tools/lookup';
import type { Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Integrations } from './integrations';
import type { Skills } from './skills';

type Named = Pick<Findable, 'name' | 'description'>;

/** The agents and skills that a run can choose from. */
export interface Choices {
  agents: readonly Named[];
  skills: readonly Named[];
}

/** Past this many of a kind, or these bytes in all, the lists are shortened and the model looks up the rest. */
const MANY = 40;
const MOST_BYTES = 30_000;
const CONTEXT_SHARE = 0.1;
/** The shortened lists share this many bytes, which keeps the main agent's first request under 16 KB. */
const SHORT_BYTES = 2400;
const SHORT_DESCRIPTION = 70;
/** Tools that were looked up are sent from then on, within this share of the context. */
const FOUND_SHARE = 0.2;

const HEADINGS = {
  agent: 'Agents that a task can name:',
  skill: 'Skills. When one fits the work, read it with `skill` before you begin:',
};

interface Uses {
  journal: Journal;
  project: OpenProject;
  agents: AgentLibrary;
  skills: Skills;
  integrations: Integrations;
  models: Models;
}

/** The lists of agents, skills and MCP servers that a prompt ends with. */
export class Listings {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  choicesOf(run: RunSpec | null, tools: readonly string[]): Choices {
    const { project, skills } = this.#uses;
    const agents = tools.includes('subagent') ? this.#uses.agents.list(project.path).agents : [];
    const isOwn = ({ source }: (typeof agents)[number]): number => Number(source === 'user' || source === 'project');
    return {
      agents: agents
        .filter(({ name, manualOnly }) => run?.agent.subagents?.map(nameKey).includes(nameKey(name)) ?? !manualOnly)
        .toSorted((a, b) => isOwn(b) - isOwn(a))
        .map(({ name, description }) => ({ name, description: oneLine(description, 200) })),
      skills: skills.offered(run),
    };
  }

  /** Adds a run's agents, skills and MCP servers to its prompt, and holds back what would make every request long. */
  addTo(runId: string | null, given: Setup, { agents, skills }: Choices): Setup {
    const { journal, integrations, models } = this.#uses;
    const setup = { ...given, system: given.system + this.#outsideAgents(given.tools) };
    const served = setup.tools.filter(({ name }) => name.startsWith('mcp__'));
    const names = setup.tools.map(({ name }) => name);
    const whole = { agents: listed('agent', agents), skills: listed('skill', skills), note: integrations.note(names) };
    const needs = [bytesOf(whole.agents), bytesOf(whole.skills), bytesOf(whole.note) + jsonSize(served)];
    const contextBytes = models.describe(setup.model).contextWindow * USUAL_CHARS_PER_TOKEN;
    const allowed = Math.max(SHORT_BYTES, Math.min(MOST_BYTES, contextBytes * CONTEXT_SHARE));
    const areFew = [agents, skills, served].every(({ length }) => length <= MANY);
    if (areFew && needs.reduce((sum, need) => sum + need) <= allowed)
      return { ...setup, system: setup.system + whole.agents + whole.skills + whole.note };

    const [forAgents = 0, forSkills = 0, forServers = 0] = shareOut(SHORT_BYTES, needs);
    const unlisted = forServers === needs[2] ? [] : served;
    const findable = (kind: Findable['kind'], all: readonly Named[]): Findable[] =>
      all.map(({ name, description }) => ({ kind, name, description }));
    const lookup = lookupTool(
      [...findable('agent', agents), ...findable('skill', skills), ...findable('tool', unlisted)],
      (found) => (found.length > 0 ? integrations.note(found) : ''),
    );
    const held = new Set(unlisted);
    return {
      ...setup,
      system:
        setup.system +
        shortened('agent', agents, forAgents) +
        shortened('skill', skills, forSkills) +
        (unlisted.length > 0 ? serversInBrief(unlisted, names.includes('subagent'), forServers) : whole.note),
      tools: [
        ...setup.tools.filter((tool) => !held.has(tool)),
        lookup,
        ...foundAmong(unlisted, toolsFound(journal.eventsOf(runId)), contextBytes * FOUND_SHARE),
      ],
      unlisted,
    };
  }

  /** A task cannot choose its model while the settings pin one, so no agent is named then. */
  #outsideAgents(tools: readonly Tool[]): string {
    const { models, project } = this.#uses;
    if (!tools.some(({ name }) => name === 'subagent') || project.settings().delegation.model !== 'inherit') return '';
    const named = models.outsideAgents().map(({ id, name }) => `${id}/${AGENTS_OWN_MODEL} (${name})`);
    if (named.length === 0) return '';
    return `\n\nOutside coding agents that a task can name as its \`model\` when the user asks for them, or in \`models\` for one attempt by each: ${named.join(', ')}. They take no sealed task.`;
  }
}

function bytesOf(text: string): number {
  return Buffer.byteLength(JSON.stringify(text));
}

/** Gives each need an equal share of the total, and passes on to the others whatever one does not use. */
function shareOut(total: number, needs: readonly number[]): number[] {
  const shares = [...needs];
  let left = total;
  for (const [rank, [index, need]] of [...needs.entries()].sort((a, b) => a[1] - b[1]).entries()) {
    const share = Math.min(need, Math.floor(left / (needs.length - rank)));
    shares[index] = share;
    left -= share;
  }
  return shares;
}

function listed(kind: keyof typeof HEADINGS, all: readonly Named[], longest = 1024): string {
  const lines = all.map(({ name, description }) => `- ${name}: ${oneLine(description, longest)}`);
  return all.length > 0 ? `\n\n${HEADINGS[kind]}\n${lines.join('\n')}` : '';
}

/** Returns the list with short descriptions if that fits, and otherwise as many names as fit. */
function shortened(kind: keyof typeof HEADINGS, all: readonly Named[], bytes: number): string {
  const fitting = [listed(kind, all), listed(kind, all, SHORT_DESCRIPTION)].find((text) => bytesOf(text) <= bytes);
  const opening = `\n\n${HEADINGS[kind]}\nThere are ${all.length}, so use \`lookup\` to find the right one. Among them: `;
  const names = all.map(({ name }) => name);
  return fitting ?? withNames(opening, names, bytes);
}

function serversInBrief(tools: readonly Tool[], canDelegate: boolean, bytes: number): string {
  const byServer = Map.groupBy(tools, ({ name }) => name.split('__')[1]);
  const toolsets = [...byServer].map(([server, own]) => `mcp:${server} (${plural(own.length, 'tool')})`);
  const forTasks = canDelegate ? ' A task can name a server in `tools`, and gets its tools that read.' : '';
  return withNames(
    `\n\nUse \`lookup\` to find an MCP server's tools, which you can then call.${forTasks} The servers: `,
    toolsets,
    bytes,
  );
}

function withNames(opening: string, names: readonly string[], bytes: number): string {
  let left = bytes - bytesOf(opening);
  return opening + names.filter((name) => (left -= bytesOf(name)) >= 0).join(', ');
}

/** Returns the found tools that fit, and always the latest. Their order is fixed, to preserve the provider's cache. */
function foundAmong(tools: readonly Tool[], found: ReadonlySet<string>, bytes: number): Tool[] {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  let left = bytes;
  const latest = [...found]
    .flatMap((name) => byName.get(name) ?? [])
    .filter((tool, index) => index < MANY && ((left -= jsonSize([tool])) >= 0 || index === 0));
  return tools.filter((tool) => latest.includes(tool));
}
