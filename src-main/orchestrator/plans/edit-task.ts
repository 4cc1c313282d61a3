import type { TaskEdit } from '../../../src-shared/commands/plans';
import type { PlanTask } from '../../../src-shared/log/plans';
import { countAttempts, MAX_ATTEMPTS } from '../../../src-shared/log/tasks';
import { MAX_MESSAGE_CHARS } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import type { Plans } from './plans';
import { resolver, type Uses } from './preview';

/** Logs the user's edit of one task. An edit with which the task could not start is refused, and changes nothing. */
export function editTask(uses: Uses & { plans: Plans }, planId: string, index: number, edit: TaskEdit): void {
  const { tasks } = uses.plans.require(planId);
  const before = tasks[index];
  if (!before) throw new ProblemError(`The plan has no task ${index + 1}.`);
  const { goal: _goal, dropped: _dropped, ...forSubagents } = edit;
  if (before.own && Object.keys(forSubagents).length > 0)
    throw new ProblemError('The main agent takes this step itself, so only its goal can be changed.');

  if (edit.models?.length && (edit.model || edit.attempts !== undefined))
    throw new ProblemError('Give a model for each attempt, or one model and a number of attempts, but not both.');

  const task = edited(withModels(before, edit), edit);
  requireText(task);
  requireCounts(task);
  requireOrder(tasks.with(index, task), index);
  const chosen = [edit.model, ...(edit.models ?? []).filter((model) => !before.models?.includes(model))];
  for (const model of chosen) if (model) uses.assigner.requireModel(uses.main, model);
  if (edit.agent || (task.sealed && edit.model !== undefined)) resolver(uses)(task);
  uses.journal.append({ type: 'plan_edited', planId, index, task });
}

function withModels(task: PlanTask, { model, models, attempts }: TaskEdit): PlanTask {
  if (models?.length) return { ...task, models, model: undefined, attempts: undefined };
  const isUndone = models !== undefined || model !== undefined || attempts !== undefined;
  if (!task.models?.length || !isUndone) return task;
  return { ...task, models: undefined, attempts: task.models.length > 1 ? task.models.length : undefined };
}

function edited(
  task: PlanTask,
  { goal, context, agent, model, waitsFor, forEach, attempts, dropped }: TaskEdit,
): PlanTask {
  return {
    ...task,
    ...(goal !== undefined && { goal: goal.trim() }),
    ...(context !== undefined && { context: context.trim() || undefined }),
    // A task has an agent or a one-off specialist's prompt, never both.
    ...(agent !== undefined && { agent: agent || undefined, ...(agent && { systemPrompt: undefined }) }),
    ...(model !== undefined && { model: model || undefined }),
    ...(waitsFor && { waitsFor: [...new Set(waitsFor)] }),
    ...(forEach && { forEach }),
    ...(attempts !== undefined && { attempts: attempts === 1 ? undefined : attempts }),
    ...(dropped !== undefined && { dropped }),
  };
}

function requireText({ goal, context = '' }: PlanTask): void {
  if (!goal) throw new ProblemError('A task needs a goal. Write one, or drop the task.');
  if (goal.length + context.length > MAX_MESSAGE_CHARS) {
    const most = plural(MAX_MESSAGE_CHARS, 'character');
    throw new ProblemError(`The goal and the context are over ${most}. Put the text in a file, and name that.`);
  }
}

function requireCounts(task: PlanTask): void {
  const { goal, forEach, sealed } = task;
  const attempts = countAttempts(task);
  if (forEach?.length === 0 && goal.includes('{item}'))
    throw new ProblemError('A fan-out needs at least one item. Add one, or drop the task.');
  if (!Number.isInteger(attempts) || attempts < 1 || attempts > MAX_ATTEMPTS)
    throw new ProblemError(`Attempts must be a whole number from 1 to ${MAX_ATTEMPTS}.`);
  if (attempts > 1 && (forEach?.length || sealed))
    throw new ProblemError('A fan-out or a sealed task can have only one attempt.');
}

/** Dropped tasks are followed too, so that restoring one can never close a circle. */
function requireOrder(tasks: readonly PlanTask[], index: number): void {
  const stray = tasks[index]?.waitsFor.find((place) => !tasks[place] || tasks[place].own);
  if (stray !== undefined) throw new ProblemError(`The plan has no subagent's task ${stray + 1} to wait for.`);
  const paths = new Map([[index, [index]]]);
  for (const [place, path] of paths) {
    for (const next of tasks[place]?.waitsFor ?? []) {
      if (next === index) {
        const circle = [...path, index].map((each) => each + 1).join(' → ');
        throw new ProblemError(
          `The tasks would wait for each other in a circle: ${circle}. Remove one of those waits.`,
        );
      }
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
}
