import { isActive } from '../../../src-shared/log/runs';
import type { Task } from '../../../src-shared/log/tasks';
import type { Journal } from '../conversation/journal';
import { delegationSchema } from '../runs/delegation/tasks';

interface FanOut {
  /** The `seq` of the reply that made the calls. */
  step: number;
  tasks: Task[];
  /** Whether the arguments of every call could be read. */
  isWhole: boolean;
  /** How many of the parent's earlier runs have not ended, leaving out those that the user approved. */
  atWork: number;
}

/** Returns all that a parent asks for in its present step, so that a fan-out is as large in many calls as in one. */
export function fanOutOf(journal: Journal, parentId: string | null): FanOut {
  const asked = journal.eventsOf(parentId).findLast((event) => event.type === 'reply');
  const step = asked?.seq ?? 0;
  const calls = (asked?.reply.toolCalls ?? [])
    .filter(({ name }) => name === 'subagent')
    .map(({ args }) => delegationSchema.safeParse(args).data);
  const approved = new Set(journal.all('plan_approved').map(({ batchId }) => batchId));
  const atWork = journal
    .runsWhere((run) => run.parentId === parentId && isActive(run) && !run.role && !approved.has(run.batchId))
    .filter(({ id }) => (journal.eventsOf(id)[0]?.seq ?? 0) < step);
  return {
    step,
    tasks: calls.flatMap((call) => call?.tasks ?? []),
    isWhole: calls.every(Boolean),
    atWork: atWork.length,
  };
}
