import type { TaskEdit } from '../../src-shared/commands/plans';
import type { PlanTask } from '../../src-shared/log/plans';

/** A task as it stands in the editor's fields. */
export interface TaskDraft {
  goal: string;
  context: string;
  agent: string;
  model: string;
  waitsFor: number[];
  items: string;
  attempts: number;
}

export function draftOf(task: PlanTask): TaskDraft {
  const { goal, context = '', agent = '', model = '', waitsFor, forEach = [], attempts = 1 } = task;
  return { goal, context, agent, model, waitsFor, items: forEach.join('\n'), attempts };
}

/** Returns only what the user has changed, so that an item which spans lines is not split by an edit of the goal. */
export function editOf(task: PlanTask, draft: TaskDraft): TaskEdit {
  const before = draftOf(task);
  const { goal, context, agent, model, waitsFor, items, attempts } = draft;
  const areSameWaits = new Set(waitsFor).symmetricDifference(new Set(before.waitsFor)).size === 0;
  return {
    ...(goal !== before.goal && { goal }),
    ...(context !== before.context && { context }),
    ...(agent !== before.agent && { agent }),
    ...(model !== before.model && { model }),
    ...(!areSameWaits && { waitsFor }),
    ...(items !== before.items && { forEach: items.split('\n').flatMap((line) => line.trim() || []) }),
    ...(attempts !== before.attempts && { attempts }),
  };
}

export function isChanged(task: PlanTask, draft: TaskDraft): boolean {
  return Object.keys(editOf(task, draft)).length > 0;
}
