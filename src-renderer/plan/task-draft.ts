import type { TaskEdit } from '../../src-shared/commands/plans';
import type { PlanTask } from '../../src-shared/log/plans';
import { countAttempts } from '../../src-shared/log/tasks';

/** A task as it stands in the editor's fields. */
export interface TaskDraft {
  goal: string;
  context: string;
  agent: string;
  model: string;
  waitsFor: number[];
  items: string;
  attempts: number;
  /** One model for each attempt, or none while they all share `model`. */
  models?: string[];
}

export function draftOf(task: PlanTask): TaskDraft {
  const { goal, context = '', agent = '', model = '', waitsFor, forEach = [], models = [] } = task;
  const attempts = countAttempts(task);
  // A list of one is shown as the task's model, since one attempt has no list in the editor.
  const who = models.length > 1 ? { model, models } : { model: models[0] ?? model };
  return { goal, context, agent, ...who, waitsFor, items: forEach.join('\n'), attempts };
}

/** Returns only what the user has changed, so that an item which spans lines is not split by an edit of the goal. */
export function editOf(task: PlanTask, draft: TaskDraft): TaskEdit {
  const before = draftOf(task);
  const { goal, context, agent, waitsFor, items } = draft;
  const areSameWaits = new Set(waitsFor).symmetricDifference(new Set(before.waitsFor)).size === 0;
  return {
    ...(goal !== before.goal && { goal }),
    ...(context !== before.context && { context }),
    ...(agent !== before.agent && { agent }),
    ...modelEditOf(before, draft),
    ...(!areSameWaits && { waitsFor }),
    ...(items !== before.items && { forEach: items.split('\n').flatMap((line) => line.trim() || []) }),
  };
}

function modelEditOf(before: TaskDraft, { model, models, attempts }: TaskDraft): TaskEdit {
  if (models) return models.join('\n') === before.models?.join('\n') ? {} : { models };
  if (before.models) return { model, attempts };
  return { ...(model !== before.model && { model }), ...(attempts !== before.attempts && { attempts }) };
}

/** Sets the number of attempts. Where each has its own model, a new one starts with the last one's. */
export function withAttempts({ model, models }: TaskDraft, attempts: number): Partial<TaskDraft> {
  if (!models) return { attempts };
  if (attempts === 1) return { attempts, model: models[0] ?? model, models: undefined };
  return { attempts, models: Array.from({ length: attempts }, (_, index) => models[index] ?? models.at(-1) ?? model) };
}

export function isChanged(task: PlanTask, draft: TaskDraft): boolean {
  return Object.keys(editOf(task, draft)).length > 0;
}
