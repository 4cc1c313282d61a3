import { oneLine } from '../text';
import type { Checklist, Outside } from './outside';
import { isActive, type Run } from './runs';

export const ITEM_WORDS: Record<Checklist[number]['state'], string> = {
  pending: 'To do',
  in_progress: 'In progress',
  completed: 'Done',
};

/** Names an outside agent with its version, which is the agent's own text. */
export function agentTitle({ name, version }: Pick<Outside, 'name' | 'version'>): string {
  return oneLine(`${name} ${version ?? ''}`, 80);
}

export function progressOf(checklist: Checklist): string {
  return `${checklist.filter(({ state }) => state === 'completed').length} of ${checklist.length} done`;
}

/** Writes a checklist as a list in Markdown, which also reads well as plain text. */
export function checklistText(checklist: Checklist): string {
  return checklist.map(({ text, state }) => `- ${ITEM_WORDS[state]}: ${text}`).join('\n');
}

/** An outside agent reports its cost when it ends its turn. Its steps until then are logged at no cost. */
export function knownCostOf(run: Run): number | null {
  const { outside, state, usage } = run;
  return outside && (isActive(run) || (state !== 'completed' && usage.costUsd === 0)) ? null : usage.costUsd;
}
