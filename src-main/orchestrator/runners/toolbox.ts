import type { Run } from '../../../src-shared/log/runs';
import { changesFiles, grants } from '../../../src-shared/settings/toolsets';
import type { RunFolder } from '../../tools/run-folder';
import type { Tool } from '../../tools/tool';
import type { FileOperations } from '../../workspaces/file-operations';
import type { Journal } from '../conversation/journal';
import { planTool } from '../plans/plan-tool';
import type { Plans } from '../plans/plans';
import { needsApproval, whilePlanning } from '../policy';
import type { OpenProject } from '../projects/open-project';
import type { Integrations } from '../prompts/integrations';
import type { Skills } from '../prompts/skills';
import type { Parent } from '../runs/delegation/parent';
import type { Services } from '../services';
import { withPathRules } from './path-rules';

interface Uses {
  journal: Journal;
  project: OpenProject;
  skills: Skills;
  integrations: Integrations;
  plans: Plans;
  tools: Services['tools'];
  createAgent: Tool;
  delegationTools(parent: Parent): Tool[];
  strategyTools(): Tool[];
}

/** Decides which tools each agent has. The lists are made for every step, so a revoked right is gone at once. */
export class Toolbox {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Returns where file tools may work: in these files and the skills' folders, or for a sealed run just in `only`. */
  folder(files: FileOperations, only: readonly string[] | null): RunFolder {
    return { files, reach: { skills: only ? [] : this.#uses.skills.folders(), only } };
  }

  /** Returns a function that lists the main agent's tools, or with `subagent` those that it can give to subagents. */
  forMain(main: Parent): (caller: 'main' | 'subagent') => Tool[] {
    const { project, skills, integrations, plans, createAgent } = this.#uses;
    const proposePlan = planTool(plans, main);
    const delegation = [...this.#uses.delegationTools(main), ...this.#uses.strategyTools()];
    return (caller) => {
      // The tasks of a plan start only after its approval, so they get all that the mode allows.
      const isPlanning = caller === 'main' && plans.onlyReads;
      const policy = isPlanning ? whilePlanning(project.policy()) : project.policy();
      const tools = [
        ...this.#uses.tools({ mayLeaveSandbox: policy.sandboxesMainAgent }),
        ...skills.tools(null),
        ...integrations.mainTools(caller, policy),
        ...(isPlanning ? [proposePlan] : []),
      ].filter(({ name }) => policy.changesFiles || !changesFiles([name]));
      if (!project.settings().delegation.enabled) return tools;
      return [...tools, ...delegation, ...(policy.changesFiles ? [createAgent] : [])];
    };
  }

  /** A run's tools are fixed when it is queued. The returned function lists those of them that it may still use. */
  forSubagent(run: Run, self: Parent, warningAfter: (command: string) => Promise<string | null>): () => Tool[] {
    const { journal, skills, integrations } = this.#uses;
    const builtIn = this.#uses
      .tools({ mayLeaveSandbox: false })
      .map((tool) => (tool.name === 'terminal' ? withWarnings(tool, warningAfter) : tool));
    const delegation = run.tools.some((name) => name.startsWith('subagent')) ? this.#uses.delegationTools(self) : [];
    const granted = [...withPathRules(journal, run, builtIn), ...delegation].filter(({ name }) =>
      run.tools.includes(name),
    );
    const skill = skills.tools(run);
    return () => [...skill, ...this.#stillAllowed(run, [...granted, ...integrations.subagentTools(run)])];
  }

  #stillAllowed({ depth, isolation }: Run, tools: readonly Tool[]): Tool[] {
    const { project } = this.#uses;
    const { enabled, maxDepth, toolsets } = project.settings().delegation;
    const policy = project.policy();
    const asks = needsApproval(policy, 'subagent-terminal', isolation?.kind !== 'none');
    return tools.filter(({ name }) => {
      if (toolsets !== 'inherit' && !grants(toolsets, name)) return false;
      if (name === 'subagent') return enabled && depth < maxDepth;
      if (name === 'terminal' && asks && !project.ownSettings().subagentTerminal) return false;
      return policy.changesFiles || !changesFiles([name]);
    });
  }
}

function withWarnings(terminal: Tool, warningAfter: (command: string) => Promise<string | null>): Tool {
  return {
    ...terminal,
    async call(args, context) {
      const result = await terminal.call(args, context);
      if (result.detail?.kind !== 'command' || context.signal.aborted) return result;
      const warning = await warningAfter(result.detail.command);
      return warning ? { ...result, text: `${result.text}\n\n${warning}` } : result;
    },
  };
}
