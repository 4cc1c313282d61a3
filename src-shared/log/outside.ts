import { z } from 'zod';
import { event } from './event';

/** The outside agent that does a run's work, or that is the main agent. */
export const outsideSchema = z.object({
  name: z.string(),
  version: z.string().nullable(),
  /** One sentence for each of Muster's promises that is weaker with this agent, on this machine. */
  limits: z.array(z.string()),
});
export type Outside = z.infer<typeof outsideSchema>;

const checklistSchema = z.array(z.object({ text: z.string(), state: z.enum(['pending', 'in_progress', 'completed']) }));
/** The plan that an outside agent keeps for its own work. It needs no approval, unlike a plan of tasks. */
export type Checklist = z.infer<typeof checklistSchema>;

const runId = z.string().nullable();

export const outsideEvents = [
  /** This is logged only when it differs from the run's previous one. */
  event('outside_started', { runId, outside: outsideSchema }),
  /** An outside agent is sent the run's messages up to `saw`. `system` is a digest of the prompt that it has been given. */
  event('outside_prompted', {
    runId,
    model: z.string(),
    sessionId: z.string(),
    saw: z.number(),
    system: z.string(),
    cwd: z.string().optional(),
  }),
  /** This replaces the run's previous checklist. */
  event('checklist_changed', { runId, checklist: checklistSchema }),
] as const;
