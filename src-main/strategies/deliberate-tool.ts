import { z } from 'zod';
import { waitUnlessAddressed } from '../orchestrator/runs/delivery';
import { defineTool, type Tool } from '../tools/tool';
import { checkMembers } from './council';
import { deliberate } from './deliberate';
import type { Uses } from './deliberation';

const schema = z.object({
  strategy: z.enum(['collaborate', 'debate', 'council']),
  question: z.string().trim().min(1).describe('Whole, so that it stands alone'),
  agents: z.array(z.string()).optional().describe('For a council: three to five agents that suit the question'),
});

export function strategyTools(uses: Uses): Tool[] {
  const { journal, assigner } = uses;
  return [
    defineTool({
      name: 'deliberate',
      description:
        'Only when the user asks for a collaboration, a debate or a council. collaborate: research, then two views. debate: they challenge each other. council: chosen agents each advise.',
      schema,
      async run({ strategy, question, agents }, { signal }) {
        const members = strategy === 'council' && agents?.length ? checkMembers(assigner, agents) : null;
        const deliberation = deliberate(uses, { strategy, question }, members);
        const over = await waitUnlessAddressed(journal, null, deliberation, signal);
        return {
          text: over
            ? 'It has ended, and the next message has the outcome. The user has seen it, so do not repeat it: add only what is new.'
            : 'A message has come for you, so answer that now. The specialists go on, and the user will be shown their answer.',
        };
      },
    }),
  ];
}
