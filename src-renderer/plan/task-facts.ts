import { droppedBefore, taskNumbers, waitsOf } from '../../src-shared/log/fold-plan';
import { describeSeconds } from '../../src-shared/log/plan-words';
import type { Limits, PlanTask, Resolved } from '../../src-shared/log/plans';
import { countAttempts } from '../../src-shared/log/tasks';
import { listSome, oneLine, plural } from '../../src-shared/text';

/** Returns the line under a task's goal: who does it, when, and how often. */
export function factsOf(
  tasks: readonly PlanTask[],
  place: number,
  resolved?: Resolved | null,
  limits?: Limits,
): string {
  const task = tasks[place];
  if (!task) return '';
  if (task.own) {
    const isLater = tasks.some(({ own, dropped }) => !own && !dropped);
    return ['Main agent', resolved?.model, isLater && 'after the subagents'].filter(Boolean).join(' · ');
  }
  const { forEach = [], after = [], sealed } = task;
  const attempts = countAttempts(task);
  const waits = waitsOf(tasks, place);
  const items = forEach.map((item) => oneLine(item, 40));
  const hasOwn = (limit: 'maxSteps' | 'timeoutSeconds'): boolean => resolved?.[limit] !== limits?.[limit];
  return [
    resolved?.agent ?? task.agent,
    resolved?.model ?? (task.model || task.models?.join(', ')),
    waits.length > 0 && `after ${taskNumbers(waits)}`,
    after.length > 0 && 'after earlier work',
    items.length > 0 && `fan-out of ${items.length}: ${listSome(items, 4)}`,
    attempts > 1 && `best of ${attempts}, with a judge`,
    sealed ? 'sealed' : resolved?.changesFiles === false && 'only reads',
    resolved && hasOwn('maxSteps') && `at most ${plural(resolved.maxSteps, 'step')}`,
    resolved && hasOwn('timeoutSeconds') && `at most ${describeSeconds(resolved.timeoutSeconds)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Returns what the user should know of a task before approving it. */
export function notesOf(tasks: readonly PlanTask[], place: number, resolved?: Resolved | null): string[] {
  const dropped = droppedBefore(tasks, place);
  const without = dropped.length > 0 ? [`It goes without the work of ${taskNumbers(dropped)}, which you dropped.`] : [];
  return [...without, ...(resolved?.notes ?? [])];
}
