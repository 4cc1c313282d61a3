import { type Agent, agentSchema } from '../../../../src-shared/agents';
import type { Attachment } from '../../../../src-shared/attachments';
import type { RunSpec } from '../../../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import { grants } from '../../../../src-shared/settings/toolsets';
import { listSome, oneLine } from '../../../../src-shared/text';
import { nameKey } from '../../../agents/names';
import { newId } from '../../../storage/ids';
import { skillsForRun } from '../../prompts/skills';
import type { Parent, Team } from '../../team';
import { compileSchema } from '../structured-output';
import { narrowTools } from './rights';
import { imagePathsOf } from './task-images';
import type { Task } from './tasks';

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

/** Turns tasks into runs, and starts nothing. It throws what the model must correct. `images` is by path. */
export function planRuns(
  team: Team,
  parent: Parent,
  tasks: readonly Task[],
  images: ReadonlyMap<string, Attachment> = new Map(),
): RunSpec[] {
  const batchId = newId();
  const agents = tasks.some(({ agent }) => agent) ? team.services.agents.list(team.info().project).agents : [];
  // A model that is told of one fault at a time tends to bring back the last while it mends the next.
  const faults = new Map<string, number[]>();
  const inTask = <Value>(index: number, act: () => Value): Value | undefined => {
    try {
      return act();
    } catch (error) {
      faults.set(messageOf(error), [...(faults.get(messageOf(error)) ?? []), index + 1]);
      return undefined;
    }
  };
  const planned = tasks.map((task, index) => {
    inTask(index, () => {
      if (task.id && tasks.findIndex(({ id }) => id === task.id) < index)
        throw new Error(`the id "${task.id}" is used twice`);
      if (task.agent && task.systemPrompt) throw new Error('give agent or systemPrompt, not both');
      requireListed(team, parent, task);
    });
    const agent = inTask(index, () => agentOf(task, agents)) ?? WORKER;
    return inTask(index, () => expand({ ...specOf(team, parent, task, agent), batchId }, task)) ?? [];
  });
  refuseFaults(faults);
  refuseCycles(tasks);
  const specs = tasks.flatMap((task, index) => {
    const after = inTask(index, () => (task.after ?? []).flatMap((id) => findRuns(team, parent, planned.flat(), id)));
    return (planned[index] ?? []).map((spec) => {
      const attachments = [...new Set(imagePathsOf(task, spec.item))].flatMap((path) => images.get(path) ?? []);
      return { ...spec, after: [...new Set(after)], ...(attachments.length > 0 && { attachments }) };
    });
  });
  refuseFaults(faults);
  return specs;
}

/** `faults` has the numbers of the tasks that have each fault. */
function refuseFaults(faults: ReadonlyMap<string, number[]>): void {
  if (faults.size === 0) return;
  const named = [...faults]
    .slice(0, MOST_FAULTS)
    .map(([fault, numbers]) => `In task${numbers.length > 1 ? 's' : ''} ${listSome(numbers.map(String))}, ${fault}.`);
  throw new ProblemError(
    `Nothing was started. ${named.join(' ')} A task needs only a goal, so leave out every field that you can.`,
  );
}

/** An agent's file can list the only agents that it starts. */
function requireListed({ journal }: Team, parent: Parent, { agent = '' }: Task): void {
  const listed = parent.id === null ? undefined : journal.run(parent.id).agent.subagents;
  if (listed && !listed.some((name) => nameKey(name) === nameKey(agent)))
    throw new Error(
      `agent must be one of: ${listSome(
        listed.map((name) => name.replaceAll(/\s+/g, '-')),
        50,
      )}`,
    );
}

function agentOf({ agent, systemPrompt }: Task, agents: readonly Agent[]): Agent {
  if (!agent) return systemPrompt ? { ...WORKER, name: 'specialist', prompt: systemPrompt } : WORKER;
  const found = [...agents, WORKER].find(({ name }) => nameKey(name) === nameKey(agent));
  if (found) return found;
  const names = listSome(
    agents.map(({ name }) => name),
    50,
  );
  throw new Error(`there is no agent named ${JSON.stringify(agent)}. Leave agent out, or use one of: ${names}`);
}

/** One run of an agent on a task. `roleModel` outranks every other choice of model. */
export function specOf(team: Team, parent: Parent, task: Task, agent: Agent, roleModel?: string): RunSpec {
  const { settings, models } = team.services;
  const { delegation } = settings.current();
  if (task.outputSchema) compileSchema(task.outputSchema);
  if (task.sealed && !(task.outputSchema && task.files?.length))
    throw new Error('sealed needs both files and outputSchema');
  if (task.files?.length && !task.sealed) throw new Error('files is only for a sealed task. Name the files in context');

  const tools = narrowTools({ depth: parent.depth, tools: parent.toolNames() }, delegation, agent, task);
  const denied = (task.tools ?? []).filter((name) => name !== 'skill' && !tools.some((tool) => grants([name], tool)));
  const { skills, notes } = skillsForRun(team, {
    ofAgent: agent.skills,
    ofTask: task.skills,
    sealed: task.sealed,
  });
  const pinned = delegation.model === 'inherit' ? undefined : delegation.model;
  const chosen = roleModel || pinned || task.model;
  const { model, note } = models.resolve(chosen ? [chosen] : agent.models, parent.model());
  const { timeoutSeconds, maxSteps } = agent;
  return {
    id: newId(),
    parentId: parent.id,
    turnId: team.journal.spending.payer(parent.id),
    batchId: newId(),
    taskId: task.id || null,
    group: null,
    item: null,
    role: null,
    depth: parent.depth + 1,
    goal: task.goal,
    context: task.context ?? '',
    // Parsing leaves out what only the library knows, such as its path and warnings.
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
      ...notes,
      ...(denied.length
        ? [`It was not given ${denied.join(', ')}: its parent, its agent or the settings do not allow it.`]
        : []),
    ],
  };
}

function expand(spec: RunSpec, { forEach, attempts = 1 }: Task): RunSpec[] {
  const label = oneLine(spec.goal, 200);
  if (attempts > 1) {
    if (forEach?.length || spec.sealedFiles) throw new Error('attempts cannot be combined with forEach or sealed');
    const group = { id: newId(), kind: 'attempts', label } as const;
    return Array.from({ length: attempts }, () => ({ ...spec, id: newId(), group }));
  }
  const hasPlace = spec.goal.includes('{item}');
  if (!forEach?.length) {
    if (forEach && hasPlace) throw new Error('forEach is empty');
    return [spec];
  }
  const group = { id: newId(), kind: 'fan-out', label } as const;
  return forEach.map((item) => {
    const fill = (text: string): string => text.replaceAll('{item}', () => item);
    const goal = hasPlace ? fill(spec.goal) : `${spec.goal}\n\nYour item: ${item}`;
    return { ...spec, id: newId(), group, item, goal, sealedFiles: spec.sealedFiles?.map(fill) ?? null };
  });
}

/** An id names a task of this call, or else an earlier child of the same parent, by its run id or its task id. */
function findRuns(team: Team, parent: Parent, planned: readonly RunSpec[], id: string): string[] {
  const earlier = team.journal.runsWhere(({ parentId }) => parentId === parent.id);
  const batchId = earlier.findLast(({ taskId }) => taskId === id)?.batchId;
  const found = [
    planned.filter(({ taskId }) => taskId === id),
    earlier.filter((run) => run.id === id),
    earlier.filter((run) => run.taskId === id && run.batchId === batchId),
  ].find((runs) => runs.length > 0);
  if (found) return found.map((run) => run.id);
  const ids = new Set(planned.flatMap(({ taskId }) => taskId ?? []));
  throw new Error(
    `after names the unknown id ${JSON.stringify(id)}. Use the id of a task in this call (${listSome([...ids]) || 'none has one'}) or of one of your earlier runs`,
  );
}

function refuseCycles(tasks: readonly Task[]): void {
  const afterOf = new Map(tasks.map(({ id, after }) => [id, after ?? []]));
  const clear = new Set<string>();
  const visit = (id: string, path: readonly string[]): void => {
    if (path.includes(id)) {
      const cycle = [...path.slice(path.indexOf(id)), id].join(' → ');
      throw new ProblemError(
        `Nothing was started. The tasks wait for each other in a cycle: ${cycle}. Remove one of those from after.`,
      );
    }
    if (clear.has(id)) return;
    for (const next of afterOf.get(id) ?? []) visit(next, [...path, id]);
    clear.add(id);
  };
  for (const { id } of tasks) if (id) visit(id, []);
}
