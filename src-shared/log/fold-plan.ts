import type { EventOf, LogEvent } from './events';
import type { PlanTask } from './plans';

/** A plan, as folded from its events. */
export interface Plan {
  id: string;
  /** The `seq` of the event that proposed it. */
  seq: number;
  state: 'waiting' | 'revised' | 'declined' | 'approved';
  summary: string;
  askAbove: number | undefined;
  /** The tasks before and after the user's edits. */
  proposed: readonly PlanTask[];
  tasks: readonly PlanTask[];
  approval?: Pick<EventOf<'plan_approved'>, 'terms' | 'batchId' | 'runIds'>;
  /** Whether the approval still holds. */
  isOpen: boolean;
  /** How the main agent's work on its own steps ended, which is known only once the plan's runs have ended. */
  ownOutcome?: EventOf<'main_ended'>['outcome'];
}

export function newPlan({ planId, seq, summary, tasks, askAbove }: EventOf<'plan_proposed'>): Plan {
  return { id: planId, seq, state: 'waiting', summary, askAbove, proposed: tasks, tasks, isOpen: false };
}

/** Applies one event to a plan. The same plan is returned if the event does not concern it. */
export function foldPlan(plan: Plan, event: LogEvent): Plan {
  if (event.type === 'plan_proposed') return plan.state === 'waiting' ? { ...plan, state: 'revised' } : plan;
  if ('planId' in event && event.planId !== plan.id) return plan;
  switch (event.type) {
    case 'plan_edited':
      return { ...plan, tasks: plan.tasks.with(event.index, event.task) };
    case 'plan_declined':
      return { ...plan, state: 'declined' };
    case 'plan_approved':
      return { ...plan, state: 'approved', approval: event, isOpen: true };
    case 'plan_closed':
      return plan.isOpen ? { ...plan, isOpen: false } : plan;
    case 'main_ended':
      return plan.isOpen ? { ...plan, ownOutcome: event.outcome } : plan;
    case 'run_ended': {
      const wasEarly = plan.isOpen && plan.ownOutcome && plan.approval?.runIds.flat().includes(event.runId);
      return wasEarly ? { ...plan, ownOutcome: undefined } : plan;
    }
    default:
      return plan;
  }
}

/** Returns the places of the tasks that a task really waits for. In place of a dropped one, it waits for what that did. */
export function waitsOf(tasks: readonly PlanTask[], index: number): number[] {
  return [...reachedFrom(tasks, index)].filter((place) => !tasks[place]?.dropped).toSorted((a, b) => a - b);
}

/** Returns the places of the dropped tasks that a task would have waited for. */
export function droppedBefore(tasks: readonly PlanTask[], index: number): number[] {
  return [...reachedFrom(tasks, index)].filter((place) => tasks[place]?.dropped).toSorted((a, b) => a - b);
}

function reachedFrom(tasks: readonly PlanTask[], index: number): Set<number> {
  const reached = new Set(tasks[index]?.waitsFor);
  for (const place of reached) {
    const task = tasks[place];
    if (task?.dropped) for (const next of task.waitsFor) reached.add(next);
  }
  return reached;
}

/** Returns the tasks that subagents are to do. */
export function delegated(tasks: readonly PlanTask[]): PlanTask[] {
  return tasks.filter(({ own, dropped }) => !own && !dropped);
}

/** Names tasks by their numbers, as in "tasks 1, 2". */
export function taskNumbers(places: readonly number[]): string {
  return `${places.length === 1 ? 'task' : 'tasks'} ${places.map((place) => place + 1).join(', ')}`;
}
