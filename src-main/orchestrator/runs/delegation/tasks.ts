import { z } from 'zod';
import type { RunSpec } from '../../../../src-shared/log/runs';
import { countAttempts, onEachModel, type Task, taskSchema } from '../../../../src-shared/log/tasks';
import { ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { newId } from '../../../storage/ids';

export const tasksSchema = z.array(taskSchema.overwrite(withoutEmptySchema)).min(1);

/** The arguments of the tool `subagent`. */
export const delegationSchema = z.object({
  tasks: tasksSchema,
  background: z.boolean().optional().describe('Return at once; the reports come later'),
});

/** An empty schema accepts any JSON, which suits only a sealed task. Elsewhere the model merely filled in the field. */
function withoutEmptySchema(task: Task): Task {
  const isEmpty = Object.keys(task.outputSchema ?? {}).length === 0;
  return isEmpty && !task.sealed ? { ...task, outputSchema: undefined } : task;
}

function requireAgreement({ model, models = [], attempts = models.length }: Task): void {
  if (models.length === 0) return;
  if (model) throw new Error('give model or models, not both');
  if (attempts !== models.length)
    throw new Error(`attempts is ${attempts}, but models names ${models.length}. Leave attempts out`);
}

/** Returns the runs that a task stands for: one for each attempt or item. */
export function expand(task: Task, specOf: (task: Task) => RunSpec): RunSpec[] {
  requireAgreement(task);
  const { forEach } = task;
  const attempts = countAttempts(task);
  const [first = task, ...others] = onEachModel(task);
  const spec = specOf(first);
  const label = oneLine(spec.goal, 200);
  if (attempts > 1) {
    if (forEach?.length || spec.sealedFiles) throw new Error('attempts cannot be combined with forEach or sealed');
    const specs = others.length > 0 ? [spec, ...others.map(specOf)] : Array.from({ length: attempts }, () => spec);
    const isMixed = specs.some(({ model }) => model !== spec.model);
    const group = { id: newId(), kind: 'attempts', label, ...(isMixed && { isMixed }) } as const;
    return specs.map((each) => ({ ...each, id: newId(), group }));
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

export function refuseCycles(tasks: readonly Task[]): void {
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
