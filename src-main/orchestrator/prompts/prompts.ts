import { PLAN_TOOL } from '../../../src-shared/log/plans';
import type { Run, RunSpec } from '../../../src-shared/log/runs';
import { messageOf } from '../../../src-shared/problem';
import { changesFiles } from '../../../src-shared/settings/toolsets';
import type { Setup } from '../../loop/run';
import type { Tool } from '../../tools/tool';
import type { OpenProject } from '../projects/open-project';
import { outputInstruction } from '../runs/structured-output';
import type { WorkspaceFactory } from '../runs/work/workspace-factory';
import delegating from './delegating.md?raw';
import type { InstructionDelivery } from './instructions/deliver';
import type { Choices, Listings } from './listings';
import main from './main.md?raw';
import planning from './planning.md?raw';
import type { Skills } from './skills';
import subagent from './subagent.md?raw';
import { mainSurroundings, subagentSurroundings } from './surroundings';
import { describeMachine, describeSystem } from './system';
import worktree from './worktree.md?raw';

function joined(parts: readonly (string | false | null)[]): string {
  return parts.flatMap((part) => (part ? [part.trim()] : [])).join('\n\n');
}

function today(): string {
  return `Today is ${new Date().toDateString()}.`;
}

interface Uses {
  project: OpenProject;
  factory: Pick<WorkspaceFactory, 'machines'>;
  skills: Skills;
  instructions: InstructionDelivery;
  listings: Listings;
}

/** Puts together what each agent is sent beside its history: its system prompt, its lists and its instructions. */
export class Prompts {
  #mainSystem = '';
  #mainSurroundings = '';
  #mainChoices: Choices | null = null;
  /** The runs of one batch share one reading of the branch, which keeps their prompts identical. */
  #branch: { batchId: string; name: Promise<string | null> } | undefined;
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Reads the shell, the branch and the sandbox's abilities again, because the main agent's prompt describes them. */
  async beforeMainAnswer(): Promise<void> {
    [this.#mainSystem, this.#mainSurroundings] = await Promise.all([
      this.#system(),
      mainSurroundings(this.#uses.project),
    ]);
  }

  /** The agents that the main agent can name are read from the disk once for each step. */
  beforeMainStep(): void {
    this.#mainChoices = null;
  }

  forMain(model: string, tools: readonly Tool[]): Setup {
    const { project, instructions, listings } = this.#uses;
    const names = tools.map(({ name }) => name);
    const system = joined([
      main,
      names.includes('subagent') ? delegating : 'Delegation is off in the settings, so do all work yourself.',
      names.includes(PLAN_TOOL) && planning,
      '# This conversation',
      project.isScratch
        ? 'The user chose no project, so you work in a scratch folder.'
        : `The project folder is ${project.dir}.`,
      `The mode is ${project.policy().description}`,
      names.includes('web_fetch') &&
        !names.includes('web_search') &&
        'Web search is not set up, so only known addresses can be fetched. Tell the user that before you delegate research on the web.',
      `${this.#mainSystem} ${today()}`,
      this.#mainSurroundings,
      instructions.prompt(model),
    ]);
    this.#mainChoices ??= listings.choicesOf(null, names);
    return listings.addTo(null, { model, thinking: project.settings().thinking, system, tools }, this.#mainChoices);
  }

  /** The prompt holds nothing that differs between siblings, so the provider's cache serves all but the first. */
  async forSubagent(run: Run): Promise<(tools: readonly Tool[]) => Setup> {
    const { project, factory, skills, instructions, listings } = this.#uses;
    const system = joined([
      run.agent.prompt,
      subagent,
      changesFiles(run.tools) && worktree,
      run.tools.includes('subagent') && delegating,
      run.outputSchema && outputInstruction(run.outputSchema),
      `${run.machine === undefined ? await this.#system() : describeMachine(factory.machines.named(run.machine).facts())} ${today()}`,
      await subagentSurroundings(project, run, () => this.#branchFor(run)),
      !run.sealedFiles && instructions.prompt(run.model),
      skills.promptFor(run),
      sharesContext(run) && run.context && `# Context\n\n${run.context}`,
    ]);
    const choices = listings.choicesOf(run, run.tools);
    return (tools) => {
      const thinking = run.agent.thinking ?? project.settings().thinking;
      return listings.addTo(run.id, { model: run.model, thinking, system, tools }, choices);
    };
  }

  tellInstructions(runId: string | null, model: string, worktreeDir?: string): void {
    this.#uses.instructions.tell(runId, model, worktreeDir);
  }

  /** A shell that is missing must not stop a chat, so the model is told of it and can tell the user. */
  async #system(): Promise<string> {
    try {
      return await describeSystem(this.#uses.project.shell());
    } catch (error) {
      return `No command can run. ${messageOf(error)}`;
    }
  }

  #branchFor({ batchId, spans }: Run): Promise<string | null> {
    if (this.#branch?.batchId !== batchId || spans.length > 1)
      this.#branch = { batchId, name: this.#uses.project.folder().branch() };
    return this.#branch.name;
  }
}

/** A judge's context is other models' work, so it must not get the authority of a system prompt. */
function sharesContext({ group }: RunSpec): boolean {
  return group !== null && group.kind !== 'judge';
}

export function taskMessage(run: RunSpec): string {
  return joined([
    run.goal,
    !sharesContext(run) && run.context && `Context:\n${run.context}`,
    run.sealedFiles && `The files that you can read:\n${run.sealedFiles.join('\n')}`,
  ]);
}
