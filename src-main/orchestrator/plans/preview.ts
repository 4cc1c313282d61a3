import type { PlanPreview } from '../../../src-shared/commands/plans';
import { delegated, type Plan } from '../../../src-shared/log/fold-plan';
import type { Limits, PlanTask, Resolved } from '../../../src-shared/log/plans';
import { countRuns, onEachModel } from '../../../src-shared/log/tasks';
import { messageOf, type Problem, ProblemError, problemOf } from '../../../src-shared/problem';
import { placesOf } from '../../../src-shared/settings/project-machines';
import { changesFiles } from '../../../src-shared/settings/toolsets';
import type { Journal } from '../conversation/journal';
import { landsWithoutReview } from '../policy';
import type { OpenProject } from '../projects/open-project';
import { turnLimitReached } from '../runs/budgets';
import { type Assigner, findAgentOf, overruledNote } from '../runs/delegation/assigner';
import type { Parent } from '../runs/delegation/parent';

export interface Uses {
  journal: Journal;
  project: OpenProject;
  assigner: Assigner;
  main: Parent;
}

/** A folder that is missing, or is no repository, has no branch to show. */
export function branchOf(project: OpenProject): Promise<string | null> {
  return Promise.try(() => project.folder().branch()).catch(() => null);
}

export function previewPlan(uses: Uses, plan: Plan, branch: string | null): PlanPreview {
  const problems: Problem[] = [];
  const limits = limitsOf(uses.project, branch);
  const resolve = resolver(uses);
  const tasks = plan.tasks.map((task, place) => {
    try {
      return task.dropped ? null : resolve(task);
    } catch (error) {
      problems.push({ ...problemOf(error), message: `Task ${place + 1} cannot start. ${messageOf(error)}` });
      return null;
    }
  });
  try {
    requireStartable(uses, plan);
  } catch (error) {
    problems.unshift(problemOf(error));
  }
  return { tasks, limits, problems };
}

/** Returns a function that says how a task would be run, by asking the assigner as the real start does. */
export function resolver({ project, assigner, main }: Uses): (task: PlanTask) => Resolved {
  // These are read once, because a plan can have hundreds of tasks.
  const { agents } = assigner.library();
  const tools = main.toolNames();
  const parent: Parent = {
    id: null,
    depth: 0,
    model: () => main.model(),
    toolNames: () => tools,
    folder: () => main.folder(),
    reportLimit: () => main.reportLimit(),
    idle: (waiting) => waiting,
  };
  const { model: pinned } = project.settings().delegation;

  return (task) => {
    const agent = findAgentOf(task, agents);
    if (!agent) throw new ProblemError(`There is no agent named ${JSON.stringify(task.agent)}. Choose another.`);
    const [first = task, ...others] = onEachModel(task);
    const spec = assigner.specOf(parent, first, agent);
    const specs = [spec, ...others.map((other) => assigner.specOf(parent, other, agent))];
    const { maxSteps, timeoutSeconds } = spec;
    const model = [...new Set(specs.map((each) => each.model))].join(', ');
    const resolved = { agent: agent.name, model, changesFiles: changesFiles(spec.tools), maxSteps, timeoutSeconds };
    if (task.own) return { ...resolved, model: main.model(), changesFiles: changesFiles(tools), notes: [] };
    return {
      ...resolved,
      notes: [...new Set([...specs.flatMap(({ notes }) => notes), ...overruledNote(task, pinned)])],
    };
  };
}

function requireStartable({ journal, project }: Uses, { tasks }: Plan): void {
  if (tasks.every(({ dropped }) => dropped))
    throw new ProblemError('Every task is dropped. Restore one, or decline the plan.');
  const runs = countRuns(delegated(tasks));
  if (runs === 0) return;
  project.requireDelegation();
  const { spending } = journal;
  const limit = turnLimitReached(spending.of(spending.turnId), project.settings().delegation, runs);
  if (limit) throw new ProblemError(`The plan would pass ${limit}. Drop tasks, or raise the limit.`, 'delegation');
}

function limitsOf(project: OpenProject, branch: string | null): Limits {
  const { delegation } = project.settings();
  const { maxConcurrent, maxSteps, timeoutSeconds, maxRunsPerTurn } = delegation;
  const { budgetTokens, budgetUsd, runBudgetTokens, runBudgetUsd } = delegation;
  const policy = project.policy();
  const lands = landsWithoutReview(policy, project.isScratch) ? 'by-itself' : 'after-review';
  const places = placesOf(project.settings(), project.path);
  return {
    maxConcurrent,
    ...(places.length > 1 && { places }),
    maxSteps,
    timeoutSeconds,
    maxRunsPerTurn,
    budgetTokens,
    budgetUsd,
    runBudgetTokens,
    runBudgetUsd,
    verifyCommand: project.commands()?.command ?? null,
    lands: policy.changesFiles ? lands : 'nowhere',
    dir: project.dir,
    branch,
  };
}
