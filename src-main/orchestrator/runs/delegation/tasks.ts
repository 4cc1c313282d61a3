import { z } from 'zod';
import type { RunSpec } from '../../../../src-shared/log/runs';
import { ProblemError } from '../../../../src-shared/problem';
import { secondsSchema } from '../../../../src-shared/settings/settings';
import { oneLine } from '../../../../src-shared/text';
import { newId } from '../../../storage/ids';

const MAX_ATTEMPTS = 10;
const text = z.string().trim().min(1);

/** The schema is strict, so that a misspelt `after` or `sealed` is corrected and not silently dropped. */
const taskSchema = z.strictObject({
  goal: text.describe('What to do, and what to report'),
  context: z.string().optional().describe('All that it needs to know'),
  images: z.array(text).optional().describe('Images to show it: paths or output:IDs. {item} is replaced'),
  agent: z.string().optional().describe('A named agent. Leave out for a general worker'),
  systemPrompt: z.string().optional().describe('A one-off specialist, in place of agent'),
  tools: z.array(text).optional().describe('Narrow to these tools or toolsets: read, write, terminal, web, delegation'),
  skills: z.array(text).optional().describe('Skills that it starts with'),
  model: z.string().optional().describe('PROVIDER/ID, or a tier: low, med, high'),
  maxSteps: z.int().positive().optional().describe('Only if the user asks for a lower limit'),
  timeoutSeconds: secondsSchema.optional().describe('Only if the user asks for a lower limit'),
  id: z.string().optional().describe('A name for other tasks to use in after'),
  after: z.array(text).optional().describe('Task or run ids to wait for. It gets their summaries and file changes'),
  // An empty list is kept, since a goal with {item} and no items must be refused.
  forEach: z.array(z.string()).min(0).optional().describe('One run for each item, with {item} in the goal replaced'),
  outputSchema: z
    .looseObject({})
    .optional()
    .meta({ minProperties: 0, description: 'A JSON Schema that the summary must satisfy' }),
  sealed: z.boolean().optional().describe('For untrusted input: it can only read files, and needs outputSchema'),
  files: z.array(text).optional().describe('What a sealed run may read. {item} is replaced'),
  attempts: z.int().min(1).max(MAX_ATTEMPTS).optional().describe('Best of N: a judge picks one to land'),
});
export type Task = z.infer<typeof taskSchema>;

export const tasksSchema = z.array(taskSchema.overwrite(withoutEmptySchema)).min(1);

/** An empty schema accepts any JSON, which suits only a sealed task. Elsewhere the model merely filled in the field. */
function withoutEmptySchema(task: Task): Task {
  const isEmpty = Object.keys(task.outputSchema ?? {}).length === 0;
  return isEmpty && !task.sealed ? { ...task, outputSchema: undefined } : task;
}

/** Returns the runs that a task stands for: one for each attempt or item. */
export function expand(spec: RunSpec, { forEach, attempts = 1 }: Task): RunSpec[] {
  const label = oneLine(spec.goal, 200);
  if (attempts > 1) {
    if (forEach?.length || spec.sealedFiles) throw new Error('attempts cannot be combined with forEach or sealed');
    const group = { id: newId(), kind: 'attempts', label } as const;
    return Array.from({ length: attempts }, () => ({ ...spec, id: newId(), group }));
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
