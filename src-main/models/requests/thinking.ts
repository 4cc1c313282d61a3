import type { Api, Model, SimpleStreamOptions } from '@earendil-works/pi-ai';
import type { Thinking } from '../../../src-shared/settings/settings';
import type { Target } from '../providers/catalogue';

const LEVELS = ['minimal', 'low', 'medium', 'high'] as const;
/** The catalogue does not say that this model refuses a budget of 0. */
const ALWAYS_THINKS = /gemini-2\.5-pro/;
/** The smallest thinking budget that Gemini's Pro models accept. */
const LEAST_BUDGET = 128;
/** Claude's older models need 1,024 tokens to think in, and as many to answer in. */
const ROOM_TO_THINK = 2048;

function hasNoRoomToThink({ api, compat, maxTokens }: Model<Api>): boolean {
  const isAdaptive = compat && 'forceAdaptiveThinking' in compat && compat.forceAdaptiveThinking;
  return api === 'anthropic-messages' && !isAdaptive && maxTokens < ROOM_TO_THINK;
}

/** A model that cannot stop thinking gets its lowest level for Off, because it would otherwise use its default. */
export function thinkingOptions(
  { model, limits }: Target,
  wanted: Thinking,
): Pick<SimpleStreamOptions, 'reasoning' | 'thinkingBudgets'> {
  if (!model.reasoning || hasNoRoomToThink(model)) return {};
  if (wanted !== 'off') return { reasoning: wanted };
  const levels = model.thinkingLevelMap;
  if (levels?.off !== null && !ALWAYS_THINKS.test(model.id) && !limits.mustThink) return {};
  return {
    reasoning: LEVELS.slice(limits.mustThink ? 1 : 0).find((level) => levels?.[level] !== null),
    // For a Gemini model whose name it does not know, the library would leave the budget to the model.
    ...(model.api.startsWith('google-') && { thinkingBudgets: { minimal: LEAST_BUDGET, low: LEAST_BUDGET } }),
  };
}
