import { z } from 'zod';
import { secondsSchema } from '../settings/settings';

export const MAX_ATTEMPTS = 10;
const text = z.string().trim().min(1);

/** The schema is strict, so that a misspelt `after` or `sealed` is corrected and not silently dropped. */
export const taskSchema = z.strictObject({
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
  models: z.array(text).max(MAX_ATTEMPTS).optional().describe('One attempt on each of these models'),
});
export type Task = z.infer<typeof taskSchema>;

export function countAttempts({ models, attempts = 1 }: Task): number {
  return models?.length || attempts;
}

/** Returns the task once for each of its `models`, with that one as its `model`. */
export function onEachModel<Given extends Task>(task: Given): Given[] {
  return task.models?.length ? task.models.map((model) => ({ ...task, model })) : [task];
}

/** Returns how many runs work on a task: one for each item or attempt. */
export function workersOf(task: Task): number {
  return task.forEach?.length || countAttempts(task);
}

/** Returns how many runs these tasks start in all, with the judges of their attempts. */
export function countRuns(tasks: readonly Task[]): number {
  return tasks.reduce((sum, task) => sum + workersOf(task) + Number(countAttempts(task) > 1), 0);
}
