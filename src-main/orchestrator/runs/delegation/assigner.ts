import { type Agent, type AgentListing, agentSchema } from '../../../../src-shared/agents';
import type { Attachment } from '../../../../src-shared/attachments';
import type { RunSpec } from '../../../../src-shared/log/runs';
import type { Task } from '../../../../src-shared/log/tasks';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import { howToAdd } from '../../../../src-shared/settings/outside-agents';
import { grants, type Toolset, TOOLSETS } from '../../../../src-shared/settings/toolsets';
import { listSome } from '../../../../src-shared/text';
import type { AgentLibrary } from '../../../agents/library';
import { nameKey } from '../../../agents/names';
import type { Models } from '../../../models/models';
import { splitRef } from '../../../models/providers/providers';
import { newId } from '../../../storage/ids';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import type { Integrations } from '../../prompts/integrations';
import type { Skills } from '../../prompts/skills';
import { compileSchema } from '../structured-output';
import type { Parent } from './parent';
import { narrowTools } from './rights';
import { imagePathsOf } from './task-images';
import { expand, refuseCycles } from './tasks';

const MOST_FAULTS = 10;
const WORKER: Agent = {
  name: 'worker',
  description: '',
  prompt: '',
  models: [],
  thinking: null,
  tools: null,
  disallowedTools: [],
  timeoutSeconds: null,
  maxSteps: null,
  color: null,
};

interface Uses {
  journal: Journal;
  project: OpenProject;
  agents: AgentLibrary;
  models: Models;
  skills: Skills;
  integrations: Integrations;
}

/** Decides the agent, tools, model and limits of each new run. It starts nothing. */
export class Assigner {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  library(): AgentListing {
    const { project, agents } = this.#uses;
    return agents.list(project.path);
  }

  agentNamed(name: string): Agent | null {
    const { project, agents } = this.#uses;
    return agents.find(project.path, name);
  }

  /** Returns the agent for a fixed role, limited to these toolsets. A deleted built-in agent is used as shipped. */
  findAgent(name: string, toolsets: readonly Toolset[]): Agent {
    const { agents, integrations } = this.#uses;
    const agent = this.agentNamed(name) ?? agents.builtIn(name);
    if (!agent) throw new ProblemError(`There is no agent named ${JSON.stringify(name)}.`);
    const tools = toolsets
      .flatMap((toolset) => TOOLSETS[toolset])
      .filter((tool) => !agent.tools || grants(agent.tools, tool));
    if (!toolsets.includes('web')) return { ...agent, tools };
    // A role that may look things up on the web may also read from MCP servers.
    const { servers, writing } = integrations.forReading(agent);
    return { ...agent, tools: [...tools, ...servers], disallowedTools: [...agent.disallowedTools, ...writing] };
  }

  /** Throws unless a task for which the user chooses this model or tier would really run on it. */
  requireModel(parent: Parent, name: string): void {
    const { project, models } = this.#uses;
    const { model: pinned } = project.settings().delegation;
    if (pinned !== 'inherit') {
      const message = `The settings pin all subagents to ${pinned}. To choose for each task, set "Subagent model" to Inherit.`;
      throw new ProblemError(message, 'delegation');
    }
    if (models.resolve([name], parent.model()).note) {
      const cure = howToAdd(splitRef(name).providerId) ?? 'Choose another, or set it up.';
      throw new ProblemError(`No model is set up for "${name}". ${cure}`, 'models');
    }
  }

  /** Turns tasks into runs, and starts nothing. It throws what the model must correct. `images` is by path. */
  specsOf(parent: Parent, tasks: readonly Task[], images: ReadonlyMap<string, Attachment> = new Map()): RunSpec[] {
    const { journal, models } = this.#uses;
    const batchId = newId();
    const agents = tasks.some(({ agent }) => agent) ? this.library().agents : [];
    // All faults are reported together, because a model that is told of one at a time tends to bring back the last.
    const faults = new Map<string, number[]>();
    const inTask = <Value>(index: number, act: () => Value): Value | undefined => {
      try {
        return act();
      } catch (error) {
        faults.set(messageOf(error), [...(faults.get(messageOf(error)) ?? []), index + 1]);
        return undefined;
      }
    };
    const batch = tasks.map((task, index) => {
      inTask(index, () => {
        if (task.id && tasks.findIndex(({ id }) => id === task.id) < index)
          throw new Error(`the id "${task.id}" is used twice`);
        if (task.agent && task.systemPrompt) throw new Error('give agent or systemPrompt, not both');
        requireListed(journal, parent, task);
      });
      const agent = inTask(index, () => agentOf(task, agents)) ?? WORKER;
      return inTask(index, () => expand(task, (each) => ({ ...this.specOf(parent, each, agent), batchId }))) ?? [];
    });
    refuseFaults(faults);
    refuseCycles(tasks);
    const specs = tasks.flatMap((task, index) => {
      const after = inTask(index, () =>
        (task.after ?? []).flatMap((id) => findRuns(journal, parent, batch.flat(), id)),
      );
      return (batch[index] ?? []).map((spec) => {
        const attachments = [...new Set(imagePathsOf(task, spec.item))].flatMap((path) => images.get(path) ?? []);
        const ready = { ...spec, after: [...new Set(after)] };
        if (attachments.length === 0) return ready;
        const blind = models.describe(spec.model).images
          ? []
          : [`It could not see its images, because ${spec.model} takes none.`];
        return { ...ready, attachments, notes: [...spec.notes, ...blind] };
      });
    });
    refuseFaults(faults);
    return specs;
  }

  /** Describes one run of an agent on a task. `roleModel` outranks every other choice of model. */
  specOf(parent: Parent, task: Task, agent: Agent, roleModel?: string): RunSpec {
    const { journal, project, models } = this.#uses;
    const { delegation } = project.settings();
    if (task.outputSchema) compileSchema(task.outputSchema);
    if (task.sealed && !(task.outputSchema && task.files?.length))
      throw new Error('sealed needs both files and outputSchema');
    if (task.files?.length && !task.sealed)
      throw new Error('files is only for a sealed task. Name the files in context');

    const tools = narrowTools({ depth: parent.depth, tools: parent.toolNames() }, delegation, agent, task);
    const denied = (task.tools ?? []).filter((name) => name !== 'skill' && !tools.some((tool) => grants([name], tool)));
    const { skills, notes } = this.#uses.skills.forRun(agent, task);
    const pinned = delegation.model === 'inherit' ? undefined : delegation.model;
    const chosen = roleModel || pinned || task.model;
    const { model, note } = models.resolve(chosen ? [chosen] : agent.models, parent.model());
    const outside = task.sealed ? models.outside(model) : null;
    if (outside) {
      const cure = pinned ? 'Set "Subagent model" in the settings to' : 'Set model to';
      throw new Error(
        `a sealed task cannot go to ${outside.name}, because Muster cannot limit what an outside agent reads and runs. ${cure} a model that is no outside agent's`,
      );
    }
    // Models often fill in a tier unasked, so only a choice that changes who does the work is worth a note.
    const isChoiceLost = !roleModel && task.model && (task.models?.length || models.outside(task.model));
    const overruled = isChoiceLost ? overruledNote(task, delegation.model) : [];
    const { timeoutSeconds, maxSteps } = agent;
    return {
      id: newId(),
      parentId: parent.id,
      turnId: journal.spending.payer(parent.id),
      batchId: newId(),
      taskId: task.id || null,
      group: null,
      item: null,
      role: null,
      depth: parent.depth + 1,
      goal: task.goal,
      context: task.context ?? '',
      // Parsing drops the fields that only the library needs, such as the agent's path and warnings.
      agent: agentSchema.parse(agent),
      model,
      askedModel: roleModel || task.model || null,
      tools,
      ...(skills.length > 0 && { skills }),
      after: [],
      maxSteps: Math.min(delegation.maxSteps, maxSteps ?? Infinity, task.maxSteps ?? Infinity),
      timeoutSeconds: Math.min(delegation.timeoutSeconds, timeoutSeconds ?? Infinity, task.timeoutSeconds ?? Infinity),
      outputSchema: task.outputSchema ?? null,
      sealedFiles: task.sealed ? (task.files ?? []) : null,
      notes: [
        ...(note ? [note] : []),
        ...overruled,
        ...notes,
        ...(denied.length
          ? [`It was not given ${denied.join(', ')}: its parent, its agent or the settings do not allow it.`]
          : []),
      ],
    };
  }
}

/** Says so if the "Subagent model" setting takes the place of the task's own choice. */
export function overruledNote({ model }: Task, pinned: string): string[] {
  if (!model || pinned === 'inherit' || model === pinned) return [];
  return [`It asks for ${model}, but the settings pin all subagents to ${pinned}.`];
}

/** `faults` maps each fault to the numbers of the tasks that have it. */
function refuseFaults(faults: ReadonlyMap<string, number[]>): void {
  if (faults.size === 0) return;
  const named = [...faults]
    .slice(0, MOST_FAULTS)
    .map(([fault, numbers]) => `In task${numbers.length > 1 ? 's' : ''} ${listSome(numbers.map(String))}, ${fault}.`);
  throw new ProblemError(
    `Nothing was started. ${named.join(' ')} A task needs only a goal, so leave out every field that you can.`,
  );
}

/** Throws if the parent's agent file lists the only agents that it may start, and the task names another. */
function requireListed(journal: Journal, parent: Parent, { agent = '' }: Task): void {
  const listed = parent.id === null ? undefined : journal.run(parent.id).agent.subagents;
  if (!listed || listed.some((name) => nameKey(name) === nameKey(agent))) return;
  const names = listed.map((name) => name.replaceAll(/\s+/g, '-'));
  throw new Error(`agent must be one of: ${listSome(names, 50)}`);
}

/** Returns the agent that does a task, or undefined if the task names one that does not exist. */
export function findAgentOf({ agent, systemPrompt }: Task, agents: readonly Agent[]): Agent | undefined {
  if (!agent) return systemPrompt ? { ...WORKER, name: 'specialist', prompt: systemPrompt } : WORKER;
  return [...agents, WORKER].find(({ name }) => nameKey(name) === nameKey(agent));
}

function agentOf(task: Task, agents: readonly Agent[]): Agent {
  const found = findAgentOf(task, agents);
  if (found) return found;
  const names = agents.map(({ name }) => name);
  throw new Error(
    `there is no agent named ${JSON.stringify(task.agent)}. Leave agent out, or use one of: ${listSome(names, 50)}`,
  );
}

/** An id names a task of this call, or else an earlier child of the same parent, by its run id or its task id. */
function findRuns(journal: Journal, parent: Parent, batch: readonly RunSpec[], id: string): string[] {
  const earlier = journal.runsWhere(({ parentId }) => parentId === parent.id);
  const batchId = earlier.findLast(({ taskId }) => taskId === id)?.batchId;
  const found = [
    batch.filter(({ taskId }) => taskId === id),
    earlier.filter((run) => run.id === id),
    earlier.filter((run) => run.taskId === id && run.batchId === batchId),
  ].find((runs) => runs.length > 0);
  if (found) return found.map((run) => run.id);
  const ids = new Set(batch.flatMap(({ taskId }) => taskId ?? []));
  throw new Error(
    `after names the unknown id ${JSON.stringify(id)}. Use the id of a task in this call (${listSome([...ids]) || 'none has one'}) or of one of your earlier runs`,
  );
}
