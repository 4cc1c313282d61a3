import { z } from 'zod';
import { event } from './event';
import { taskSchema } from './tasks';

export const PLAN_TOOL = 'propose_plan';

/** A task keeps its place in its plan for good. Its `after` names only runs from before the plan. */
const planTaskSchema = z.object({
  ...taskSchema.shape,
  /** The places of the plan's tasks that this one waits for, counted from 0. */
  waitsFor: z.array(z.int()),
  /** Whether this is a step that the main agent takes itself, after all the subagents' tasks. */
  own: z.boolean().optional(),
  dropped: z.boolean().optional(),
});
export type PlanTask = z.infer<typeof planTaskSchema>;

/** How a task would be run, given the agents and the settings. */
const resolvedSchema = z.object({
  agent: z.string(),
  /** Attempts with models of their own have them all here, separated by commas. */
  model: z.string(),
  changesFiles: z.boolean(),
  maxSteps: z.number(),
  timeoutSeconds: z.number(),
  /** The ways in which the task gets less than it asks for. */
  notes: z.array(z.string()),
});
export type Resolved = z.infer<typeof resolvedSchema>;

const budget = z.number().nullable();
const limitsSchema = z.object({
  maxConcurrent: z.number(),
  /** The places on each machine, if the project uses any but this computer. */
  places: z.array(z.object({ machine: z.string(), count: z.number(), onlyReading: z.boolean().optional() })).optional(),
  maxSteps: z.number(),
  timeoutSeconds: z.number(),
  maxRunsPerTurn: z.number(),
  budgetTokens: budget,
  budgetUsd: budget,
  runBudgetTokens: budget,
  runBudgetUsd: budget,
  verifyCommand: z.string().nullable(),
  lands: z.enum(['nowhere', 'after-review', 'by-itself']),
  /** The folder that the work lands in, and the branch that it is on. */
  dir: z.string(),
  branch: z.string().nullable(),
});
export type Limits = z.infer<typeof limitsSchema>;

/** `tasks` goes by place in the plan. An entry is null for a task that is dropped or cannot be run. */
const termsSchema = z.object({ tasks: z.array(resolvedSchema.nullable()), limits: limitsSchema });
export type Terms = z.infer<typeof termsSchema>;

const planId = z.string();

export const planEvents = [
  /** The plan takes the place of one that still waits. `askAbove` is set when that setting is why the user is asked. */
  event('plan_proposed', {
    planId,
    summary: z.string(),
    tasks: z.array(planTaskSchema),
    askAbove: z.number().optional(),
  }),
  event('plan_edited', { planId, index: z.int(), task: planTaskSchema }),
  /** This is logged in one transaction with the runs that it starts. `runIds` goes by place in the plan. */
  event('plan_approved', {
    planId,
    terms: termsSchema,
    batchId: z.string().optional(),
    runIds: z.array(z.array(z.string())),
  }),
  event('plan_declined', { planId }),
  /** The approved work is over, so the next job needs a plan of its own. */
  event('plan_closed', {}),
] as const;
