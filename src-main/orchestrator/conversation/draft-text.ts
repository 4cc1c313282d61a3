import { ProblemError } from '../../../src-shared/problem';
import { cutMiddle } from '../../../src-shared/text';
import { chargeUnused } from '../../loop/charge';
import type { Models } from '../../models/models';
import type { OpenProject } from '../projects/open-project';
import { requireBudget } from '../runs/budgets';
import type { Journal } from './journal';

/** A prompt may have this many characters for each token of the model's context, which leaves room for the answer. */
const CHARACTERS_PER_TOKEN = 1.5;

/** A conversation fits this. */
export interface Drafter {
  journal: Journal;
  project: OpenProject;
  main: { model(): string; draftOutside(prompt: string, signal: AbortSignal): Promise<string | null> };
}

/**
 * Has the conversation's model write one text, with no tools and no history. The cost is logged, so the caller must
 * hold the conversation. Throws a `ProblemError` if there is no model, the budget is spent or the request fails.
 */
export async function draftText(
  { journal, project, main }: Drafter,
  models: Models,
  { system, prompt, signal }: { system: string; prompt: string; signal: AbortSignal },
): Promise<string> {
  requireBudget(journal, project);
  const model = main.model();
  const room = Math.floor(models.describe(model).contextWindow * CHARACTERS_PER_TOKEN);
  const asking = { model, system, prompt: cutMiddle(prompt, room), signal };
  const text =
    (await main.draftOutside(`${system}\n\n${asking.prompt}`, signal)) ?? (await ask(journal, models, asking));
  if (!text.trim()) throw new ProblemError('The model gave an empty reply.');
  // Models put the whole text in a code fence, even when they are told not to.
  return text.trim().replace(/^```.*\n([^]+)\n```$/, '$1');
}

async function ask(
  journal: Journal,
  models: Models,
  { model, system, prompt, signal }: { model: string; system: string; prompt: string; signal: AbortSignal },
): Promise<string> {
  const transcript = journal.transcript(null);
  const { reply, problem } = await models.step({
    model,
    thinking: 'off',
    system,
    history: [{ role: 'user', text: prompt }],
    tools: [],
    signal,
    urgent: true,
    isOneOff: true,
    onCharge: (usage) => chargeUnused(transcript, usage),
    onDelta() {},
    onRetry() {},
    onWarning() {},
  });
  chargeUnused(transcript, reply.usage);
  signal.throwIfAborted();
  if (problem) throw new ProblemError(problem.message, problem.fix);
  return reply.text;
}
