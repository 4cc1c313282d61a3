import type { AgentEntry } from '../../../../src-shared/agents';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import type { McpDependents } from '../../../../src-shared/settings/mcp';
import { grants } from '../../../../src-shared/settings/toolsets';
import { plural } from '../../../../src-shared/text';
import type { AgentLibrary } from '../../../agents/library';
import type { SettingsFile } from '../../../storage/settings-file';

interface DependentsOptions {
  settings: SettingsFile;
  agents: AgentLibrary;
  /** Lists the projects whose agents are searched, besides the user's own agents. */
  projects(): string[];
}

function isOf(name: string, toolOrToolset: string): boolean {
  return toolOrToolset === `mcp:${name}` || grants([`mcp:${name}`], toolOrToolset);
}

function namesServer({ tools, disallowedTools }: Pick<AgentEntry, 'tools' | 'disallowedTools'>, name: string): boolean {
  return [...(tools ?? []), ...disallowedTools].some((tool) => isOf(name, tool));
}

/** Renames a server in a text. A server's name has no character that needs escaping in a pattern. */
function renamedIn(text: string, from: string, to: string): string {
  return text.replaceAll(new RegExp(`(?<![\\w-])(mcp:|mcp__)${from}(?=__|[^\\w-]|$)`, 'g'), `$1${to}`);
}

/** The agents and settings that name one of the user's servers, by the NAME of `mcp:NAME`. */
export class Dependents {
  constructor(private readonly options: DependentsOptions) {}

  of(name: string): McpDependents {
    const { delegation, projects } = this.options.settings.current();
    const inToolsets = delegation.toolsets !== 'inherit' && delegation.toolsets.some((each) => isOf(name, each));
    const allowed = Object.entries(projects).flatMap(([project, own]) => {
      const count = own.allowed.filter((scope) => isOf(name, scope)).length;
      return count > 0 ? [`"Always allow" for ${plural(count, 'tool')} in ${project}`] : [];
    });
    return {
      agents: this.#agents(name).map((agent) => ({
        name: agent.name,
        path: agent.path,
        follows: this.#rewritten(agent, name, `x${name}`) !== null,
        denies: agent.disallowedTools.some((tool) => isOf(name, tool)),
      })),
      settings: [...(inToolsets ? ['Subagent toolsets'] : []), ...allowed],
    };
  }

  rename(from: string, to: string): void {
    if (from === to || !from) return;
    const { settings, agents } = this.options;
    const renamed = (names: readonly string[]): string[] => names.map((each) => renamedIn(each, from, to));
    const { toolsets } = settings.current().delegation;
    if (toolsets !== 'inherit' && toolsets.some((each) => isOf(from, each)))
      settings.set(['delegation', 'toolsets'], renamed(toolsets));
    this.#changeAllowed(from, renamed);
    const faults = this.#agents(from).flatMap((agent) => {
      try {
        const file = this.#rewritten(agent, from, to);
        return !file || agents.save(agent.path, file.text, file.version) ? [] : [`${agent.path} changed meanwhile.`];
      } catch (error) {
        return [`${agent.path}: ${messageOf(error)}`];
      }
    });
    if (faults.length > 0)
      throw new ProblemError(`The server is renamed, but some agents still name mcp:${from}. ${faults.join(' ')}`);
  }

  /** Forgets each "Always allow" for a server's tools, which another server of the same name must not inherit. */
  forgetAllowed(name: string, onlyIn?: string): void {
    this.#changeAllowed(name, (allowed) => allowed.filter((scope) => !isOf(name, scope)), onlyIn);
  }

  #changeAllowed(name: string, change: (allowed: string[]) => string[], onlyIn?: string): void {
    const { settings } = this.options;
    for (const [project, { allowed }] of Object.entries(settings.current().projects)) {
      if (project === (onlyIn ?? project) && allowed.some((scope) => isOf(name, scope)))
        settings.set(['projects', project, 'allowed'], change(allowed));
    }
  }

  #agents(name: string): AgentEntry[] {
    const all = [null, ...this.options.projects()].flatMap((project) => this.options.agents.list(project).agents);
    return [...new Map(all.filter((agent) => namesServer(agent, name)).map((agent) => [agent.path, agent])).values()];
  }

  /** Returns null if the file is not Muster's to change, or names the server in a way that is not rewritten. */
  #rewritten({ path, source }: AgentEntry, from: string, to: string): { text: string; version: string } | null {
    if (source !== 'user') return null;
    const { agents } = this.options;
    const { text, version } = agents.read(path);
    const renamed = renamedIn(text, from, to);
    const check = agents.check(renamed, path);
    return check.ok && !namesServer(check.agent, from) ? { text: renamed, version } : null;
  }
}
