import { droppedBefore, waitsOf } from '../../../src-shared/log/fold-plan';
import type { PlanTask } from '../../../src-shared/log/plans';
import type { Task } from '../../../src-shared/log/tasks';

/** Returns a plan's tasks. They wait for each other by place, so that the user can order those that have no id. */
export function planTasksOf(tasks: readonly Task[], steps: readonly string[]): PlanTask[] {
  const placeOf = (name: string): number => tasks.findIndex(({ id }) => id === name);
  return [
    ...tasks.map(({ after = [], ...task }) => ({
      ...task,
      after: after.filter((name) => placeOf(name) < 0),
      waitsFor: [...new Set(after.map(placeOf))].filter((place) => place >= 0),
    })),
    ...steps.map((goal) => ({ goal, waitsFor: [], own: true })),
  ];
}

/** Returns the tasks that an approval hands to subagents, in the plan's order. */
export function tasksToStart(tasks: readonly PlanTask[]): Task[] {
  const awaited = new Set(tasks.flatMap(({ waitsFor }) => waitsFor));
  const taken = new Set(tasks.flatMap(({ id, after = [] }) => [id, ...after]));
  const ids = tasks.map(({ id }, place) => {
    if (id || !awaited.has(place)) return id;
    let name = `task-${place + 1}`;
    while (taken.has(name)) name += '+';
    return name;
  });
  return tasks.flatMap(({ own, dropped, waitsFor: _waitsFor, ...task }, place) => {
    if (own || dropped) return [];
    const earlierRuns = [place, ...droppedBefore(tasks, place)].flatMap((each) => tasks[each]?.after ?? []);
    const after = [...earlierRuns, ...waitsOf(tasks, place).flatMap((each) => ids[each] ?? [])];
    return [{ ...task, id: ids[place], after }];
  });
}
