import { hash } from 'node:crypto';
import type { SimpleStreamOptions } from '@earendil-works/pi-ai';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';

/** Whether the catalogue or the user says that this model reads its cache at a lower price. */
export function hasCheaperCache({ provider, model }: Target): boolean {
  const listed = provider.service?.models[model.id]?.cost.cacheRead;
  const isKnown = Boolean(listed) || provider.settings.models?.[model.id]?.cacheReadPrice !== undefined;
  return isKnown && model.cost.cacheRead < model.cost.input;
}

/** Claude keeps an entry for five minutes unless it is asked for an hour. Other models' services choose for themselves. */
function hasLongCache({ provider, model }: Target): boolean {
  if (model.promptCache?.long !== undefined) return true;
  // AWS lists the hour for these models only, and refuses it for others.
  if (provider.kind === 'amazon-bedrock') return /claude-(haiku|sonnet|opus)-4-5/.test(model.id);
  return provider.kind === 'openrouter' && /^~?anthropic\//.test(model.id);
}

/**
 * An agent that can delegate may wait for many minutes, and that is known only after its request has written the cache.
 * Siblings share a system prompt, and so are routed to one cache.
 */
export function cacheOptions(
  request: StepRequest,
  target: Target,
): Pick<SimpleStreamOptions, 'cacheRetention' | 'sessionId'> {
  const mayWait = request.tools.some(({ name }) => name === 'subagent');
  const cacheRetention = request.isOneOff ? 'none' : mayWait && hasLongCache(target) ? 'long' : 'short';
  return { cacheRetention, sessionId: hash('sha256', request.system).slice(0, 32) };
}
