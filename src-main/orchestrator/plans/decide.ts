import type { EventBody } from '../../../src-shared/log/events';
import type { Plan } from '../../../src-shared/log/fold-plan';
import type { RunSpec } from '../../../src-shared/log/runs';
import { workersOf } from '../../../src-shared/log/tasks';
import { ProblemError } from '../../../src-shared/problem';
import { callerOf } from '../callers/presence';
import type { MainAgent } from '../conversation/main-agent/main-agent';
import { requireFolder } from '../projects/require-folder';
import type { Delegator } from '../runs/delegation/delegator';
import { idsOf } from '../runs/delivery';
import { approvedText, DECLINED } from './plan-notices';
import { tasksToStart } from './plan-tasks';
import type { Plans } from './plans';
import { branchOf, previewPlan, type Uses as ForPreview } from './preview';

interface Uses extends ForPreview {
  plans: Plans;
  delegator: Delegator;
  main: MainAgent;
}

/** Starts a plan's tasks. Their reports wake the main agent, so it is woken here only if there are none. */
export async function approvePlan(uses: Uses, planId: string, signal: AbortSignal): Promise<void> {
  const { journal, project, plans, delegator, main } = uses;
  const plan = plans.require(planId);
  project.requireSettings();
  requireFolder(project.dir);
  const branch = await branchOf(project);
  const { problems, ...terms } = previewPlan(uses, plan, branch);
  if (problems[0]) throw new ProblemError(problems[0].message, problems[0].fix);

  // The start may have waited for a server or for the user, so the plan is checked again as it is logged.
  const announce = (specs: readonly RunSpec[]): EventBody[] => {
    signal.throwIfAborted();
    if (plans.require(planId).tasks !== plan.tasks)
      throw new ProblemError('The plan was edited while it was starting, so nothing has started. Approve it again.');
    const runIds = runsByTask(plan, specs);
    const origin = specs.length > 0 ? 'notice' : 'app';
    return [
      { type: 'plan_approved', planId, terms, batchId: specs[0]?.batchId, runIds },
      { type: 'message', runId: null, origin, text: approvedText(plan, runIds, callerOf(journal) !== null) },
    ];
  };
  const tasks = tasksToStart(plan.tasks);
  if (tasks.length > 0) {
    await delegator.delegate(main, tasks, signal, announce);
  } else {
    journal.appendAll(announce([]));
    main.wake();
  }
}

export function declinePlan({ journal, plans }: Pick<Uses, 'journal' | 'plans'>, planId: string): void {
  plans.require(planId);
  journal.appendAll([
    { type: 'plan_declined', planId },
    { type: 'message', runId: null, origin: 'notice', text: DECLINED },
  ]);
}

function runsByTask({ tasks }: Plan, specs: readonly RunSpec[]): string[][] {
  const left = idsOf(specs);
  return tasks.map((task) => (task.own || task.dropped ? [] : left.splice(0, workersOf(task))));
}
