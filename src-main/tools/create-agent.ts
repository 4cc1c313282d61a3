import { z } from 'zod';
import { secondsSchema, thinkingSchema } from '../../src-shared/settings/settings';
import type { AgentLibrary } from '../agents/library';
import { defineTool, type Tool } from './tool';

const words = z.string().trim().min(1);

const schema = z.object({
  name: words.describe('Such as api-reviewer'),
  description: words.describe('One sentence on when to choose it'),
  systemPrompt: words,
  tools: z.array(words).optional().describe('The fewest that serve, of read, write, terminal, web. Default: inherit'),
  disallowedTools: z.array(words).optional(),
  model: words.optional().describe('low, med, high or PROVIDER/ID. Default: inherit'),
  thinking: thinkingSchema.optional(),
  maxSteps: z.int().positive().optional(),
  timeoutSeconds: secondsSchema.optional(),
  color: words.optional(),
});

export function createAgentTool(library: AgentLibrary): Tool {
  return defineTool({
    name: 'create_agent',
    description:
      "Save a new agent in the user's library, for this and later conversations. It never overwrites one. " +
      'For a specialist needed only once, give subagent a systemPrompt instead.',
    schema,
    async run({ systemPrompt, model, ...fields }, context) {
      const { project } = (await context.folder()).files;
      const text = library.applyFields('', { ...fields, prompt: systemPrompt, models: model ? [model] : [] });
      const subject = library.pathForNew(project, text);
      await context.approve({ kind: 'change', subject, preview: { before: '', after: text }, scope: null });
      context.signal.throwIfAborted();
      const path = library.create(project, text);
      const check = library.check(text, path);
      const saved = `Saved ${path}. subagent can use the agent "${check.ok ? check.agent.name : fields.name}" at once.`;
      return { text: [saved, ...(check.ok ? check.warnings : [])].join('\n') };
    },
  });
}
