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

/** Whether a one-hour cache can be asked for. Claude's default is five minutes, and other services offer no choice. */
function hasLongCache({ provider, model }: Target): boolean {
  if (model.promptCache?.long !== undefined) return true;
  // AWS lists the hour for these models only, and refuses it for others.
  if (provider.kind === 'amazon-bedrock') return /claude-(haiku|sonnet|opus)-4-5/.test(model.id);
  return provider.kind === 'openrouter' && /^~?anthropic\//.test(model.id);
}

/**
 * An agent that can delegate gets the long cache, because it may wait for many minutes, and that is known only after
 * its request has written the cache. The session id routes siblings, which share a system prompt, to one cache.
 */
export function cacheOptions(
  request: StepRequest,
  target: Target,
): Pick<SimpleStreamOptions, 'cacheRetention' | 'sessionId'> {
  const mayWait = request.tools.some(({ name }) => name === 'subagent');
  const cacheRetention = request.isOneOff ? 'none' : mayWait && hasLongCache(target) ? 'long' : 'short';
  return { cacheRetention, sessionId: hash('sha256', request.system).slice(0, 32) };
}
