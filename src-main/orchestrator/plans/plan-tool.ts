import { z } from 'zod';
import { PLAN_TOOL } from '../../../src-shared/log/plans';
import { defineTool, type Tool } from '../../tools/tool';
import type { Parent } from '../runs/delegation/parent';
import { tasksSchema } from '../runs/delegation/tasks';
import type { Plans } from './plans';

const words = z.string().trim().min(1);

const schema = z
  .object({
    summary: words.describe('For the user, in a few sentences: what you found, and your approach'),
    tasks: z.array(tasksSchema.element).optional().describe('What subagents will do'),
    steps: z.array(words).optional().describe('What you will do yourself, after the tasks'),
  })
  .refine(({ tasks = [], steps = [] }) => tasks.length + steps.length > 0, 'give at least one task or step');

export function planTool(plans: Plans, main: Parent): Tool {
  return defineTool({
    name: PLAN_TOOL,
    description:
      'Show your plan to the user, who can edit, approve or decline it. This ends your answer, and the app starts the approved tasks.',
    schema,
    run: (proposal, { signal }) => plans.propose(main, proposal, signal),
  });
}
