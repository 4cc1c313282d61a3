import { z } from 'zod';
import type { Terms } from '../log/plans';
import type { Problem } from '../problem';
import { command, id, inConversation } from './command';

const ofPlan = inConversation.extend({ planId: id });

/** A field that is left out stays as it is. An empty `agent` or `model` means the default. */
const taskEditSchema = z.object({
  goal: z.string().optional(),
  context: z.string().optional(),
  agent: z.string().optional(),
  model: z.string().optional(),
  waitsFor: z.array(z.int()).optional(),
  forEach: z.array(z.string()).optional(),
  attempts: z.number().optional(),
  /** One for each attempt. These take the place of `model` and `attempts`, and either of those takes theirs. */
  models: z.array(z.string().trim().min(1)).optional(),
  dropped: z.boolean().optional(),
});
export type TaskEdit = z.infer<typeof taskEditSchema>;

export interface PlanPreview extends Terms {
  /** What keeps the plan from starting as things stand. */
  problems: Problem[];
}

export const planCommands = {
  /** Returns how the plan that waits would be run, if it were approved now. */
  'plan.preview': command<PlanPreview>()(ofPlan),
  /** Changes, drops or restores the task at a place in the plan, counted from 0. A bad edit changes nothing. */
  'plan.edit': command()(ofPlan.extend({ index: z.int(), edit: taskEditSchema })),
  /** Starts the plan. If this fails, nothing has started and the plan still waits. */
  'plan.approve': command()(ofPlan),
  'plan.decline': command()(ofPlan),
};
